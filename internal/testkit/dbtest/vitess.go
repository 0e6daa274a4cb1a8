package dbtest

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
)

// BehindVitess reports whether the server for MySQL is a vtgate. Only that dialect is then tested.
func BehindVitess() bool {
	return os.Getenv("WAYBILL_TEST_VITESS") == "true"
}

// SkipOnVitess is for a test that needs something which a vtgate does not offer, such as "accounts".
func SkipOnVitess(t testing.TB, needs string) {
	t.Helper()
	if BehindVitess() {
		t.Skip("it needs " + needs + ", which Vitess does not offer")
	}
}

// directName is what the server itself calls the database.
func (db *DB) directName() string {
	if BehindVitess() {
		return "vt_" + db.Name + "_0"
	}
	return db.Name
}

// directDSN goes past a vtgate.
func (db *DB) directDSN() (string, error) {
	if !BehindVitess() {
		return db.DSN, nil
	}
	server, err := url.Parse(os.Getenv("WAYBILL_TEST_VITESS_MYSQL"))
	if err != nil {
		return "", err
	}
	server.Path = db.directName()
	return db.DSNOf(server), nil
}

// Direct is the database itself or, on Vitess, the one behind it. A vtgate ignores LOCK TABLES, for example.
func (db *DB) Direct(t testing.TB) *DB {
	t.Helper()
	if !BehindVitess() {
		return db
	}
	dsn, err := db.directDSN()
	require.NoError(t, err)
	direct := &DB{Dialect: db.Dialect, Name: db.directName(), Driver: db.Driver, DSN: dsn}
	direct.SQL, err = sql.Open(db.Driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, direct.SQL.Close()) })
	return direct
}

// spareKeyspaces are empty. To make one takes seconds, and vtcombo can fail to drop one while it is making another.
var spareKeyspaces = make(chan string, 100)

func (db *DB) takeSpareKeyspace() (found bool) {
	select {
	case db.Name = <-spareKeyspaces:
		return true
	default:
		return false
	}
}

func (db *DB) recycleKeyspace(ctx context.Context) error {
	pool, err := sql.Open(db.Driver, db.DSN)
	if err != nil {
		return err
	}
	defer pool.Close()
	tables, err := database.QueryAll(ctx, pool, func(name *string) []any { return []any{name} }, "SHOW TABLES")
	if err == nil && len(tables) > 0 {
		_, err = pool.ExecContext(ctx, "DROP TABLE `"+strings.Join(tables, "`, `")+"`")
	}
	if err == nil {
		spareKeyspaces <- db.Name
	}
	return err
}
