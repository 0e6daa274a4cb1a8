package dbtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RolePassword is the password of every Role.
const RolePassword = "open-sesame"

// Role is an account on the server.
type Role struct {
	Name string

	// URL leads to the database as this account.
	URL string
}

// Role creates an account with no rights, which is dropped when the test ends. The database must not be SQLite.
func (db *DB) Role(t *testing.T) Role {
	t.Helper()
	SkipOnVitess(t, "accounts")
	name := "role_" + strings.ToLower(rand.Text()[:12]) // Roles belong to the server, which other tests share.
	db.Exec(t, "CREATE USER "+name+db.Pick(" IDENTIFIED BY '", " PASSWORD '", "")+RolePassword+"'")
	t.Cleanup(func() {
		drop := db.Pick("", "DROP OWNED BY "+name+" CASCADE; ", "") + "DROP USER " + name
		_, err := db.SQL.ExecContext(context.WithoutCancel(t.Context()), drop)
		require.NoError(t, err)
	})
	address := db.ParsedURL(t)
	address.User = url.UserPassword(name, RolePassword)
	return Role{name, address.String()}
}
