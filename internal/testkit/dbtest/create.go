package dbtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/go-sql-driver/mysql" // The driver "mysql".
	_ "github.com/jackc/pgx/v5/stdlib" // The driver "pgx".
	_ "modernc.org/sqlite"             // The driver "sqlite".

	"github.com/waybillhq/waybill/internal/database"
)

// DB is a new, empty database.
type DB struct {
	Dialect database.Dialect
	Name    string

	// URL is for waybill.Open.
	URL string

	// Driver and DSN are for sql.Open.
	Driver, DSN string

	// SQL is a pool such as an application would have, with the server's own defaults.
	SQL *sql.DB

	// Admin is connected to another database on the same server. It is nil on SQLite.
	Admin *sql.DB
}

// Variable names the variable that holds the URL of a server's administrator.
func Variable(dialect database.Dialect) string {
	return "WAYBILL_TEST_" + strings.ToUpper(string(dialect))
}

// Available reports whether there is a server for a dialect.
func Available(dialect database.Dialect) bool {
	return dialect == database.SQLite || os.Getenv(Variable(dialect)) != ""
}

// Create makes a database. Drop removes it.
func Create(ctx context.Context, dialect database.Dialect) (*DB, error) {
	db := &DB{Dialect: dialect, Name: "waybill_test_" + strings.ToLower(rand.Text()[:12])}
	err := db.create(ctx)
	if err != nil {
		return nil, err
	}
	db.SQL, err = sql.Open(db.Driver, db.DSN)
	return db, err
}

func (db *DB) create(ctx context.Context) error {
	db.Driver = db.Pick("mysql", "pgx", "sqlite")
	if db.Dialect == database.SQLite {
		db.Name = filepath.Join(os.TempDir(), db.Name)
		path := filepath.Join(db.Name, "waybill.db")
		db.URL, db.DSN = "sqlite:"+path, "file:"+path+"?_busy_timeout=20000&_journal_mode=WAL"
		return os.Mkdir(db.Name, 0o700)
	}
	server, err := url.Parse(os.Getenv(Variable(db.Dialect)))
	if err != nil {
		return err
	}
	if db.Admin, err = sql.Open(db.Driver, db.DSNOf(server)); err != nil {
		return err
	}
	isRecycled := db.takeSpareKeyspace()
	server.Path = "/" + db.Name
	if db.URL, db.DSN = server.String(), db.DSNOf(server); isRecycled {
		return nil
	}
	_, err = db.Admin.ExecContext(ctx, "CREATE DATABASE "+db.Name)
	return err
}

// DSNOf turns a URL into what sql.Open takes.
func (db *DB) DSNOf(u *url.URL) string {
	if db.Dialect == database.Postgres {
		return u.String()
	}
	password, _ := u.User.Password()
	name := strings.TrimPrefix(u.Path, "/")
	return u.User.Username() + ":" + password + "@tcp(" + u.Host + ")/" + name + "?" + u.RawQuery
}

// Drop removes the database.
func (db *DB) Drop(ctx context.Context) error {
	err := db.SQL.Close()
	if db.Dialect == database.SQLite {
		return errors.Join(err, os.RemoveAll(db.Name))
	}
	if BehindVitess() {
		return errors.Join(err, db.recycleKeyspace(ctx), db.Admin.Close())
	}
	_, dropErr := db.Admin.ExecContext(ctx, "DROP DATABASE "+db.Name+db.Pick("", " WITH (FORCE)", ""))
	return errors.Join(err, dropErr, db.Admin.Close())
}
