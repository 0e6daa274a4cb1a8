// Package database opens or borrows a connection pool, finds out which server is behind it, and tells that server's
// errors apart. It knows nothing of Waybill's tables beyond their prefix.
//
// No error from this package contains a password.
package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// IdleLimit is how long a server lets one of Waybill's transactions sit idle before it ends the connection. It
	// frees the locks of a frozen process.
	IdleLimit = 15 * time.Second

	// LockWait is how long a statement waits for a row lock.
	LockWait = 10 * time.Second

	// DefaultConnections is the size of a pool that Waybill opens itself.
	DefaultConnections = 16

	// SchemaConnections is the size of a pool for schema changes: one for a change, one for its progress, one spare.
	SchemaConnections = 3

	dialTimeout = 5 * time.Second

	// pingTimeout bounds the check of a connection that has been idle, and may have stalled meanwhile.
	pingTimeout = time.Second
)

// DB is a pool of connections to a supported server.
type DB struct {
	Server

	// SQL is always set.
	SQL *sql.DB

	// Pool is set when SQL is a view of a pgx pool, which is faster to use directly.
	Pool *pgxpool.Pool

	// Borrowed is true when the application owns the connections. They then have settings of its choosing, and
	// Close leaves them open.
	Borrowed bool

	// MultiStatements is true of Waybill's own pool on MySQL, unless its URL forbids several statements in one packet.
	MultiStatements bool

	// Unfenced is true if, when the tables were checked at startup, an older binary could still run on them.
	Unfenced bool

	// Partition is set if the sessions are aimed at one.
	Partition *Partition

	connections int
	partitions  []*DB
}

// Open connects to the database that a URL names, with a pool of at most the given number of connections.
func Open(ctx context.Context, rawURL string, connections int) (*DB, error) {
	return open(ctx, rawURL, connections, false)
}

// OpenToRead is like Open, but it neither creates a SQLite file nor changes its journal mode. A missing file reads as
// an empty database.
func OpenToRead(ctx context.Context, rawURL string) (*DB, error) {
	return open(ctx, rawURL, 1, true)
}

func open(ctx context.Context, rawURL string, connections int, readOnly bool) (*DB, error) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	target.beforeLogin, _ = ctx.Value(loginKey{}).(LoginFunc)
	db := &DB{connections: connections}
	switch {
	case target.Dialect == MySQL:
		db.SQL, err = openMySQL(target, connections)
		db.MultiStatements = target.mysql.MultiStatements
	case target.Dialect == Postgres:
		db.SQL, db.Pool, err = openPostgres(ctx, target, connections)
	case readOnly:
		db.SQL, err = openSQLiteToRead(target.Path)
	default:
		db.SQL, err = openSQLite(ctx, target.Path, connections)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", target, target.explain(err))
	}
	if err := db.identify(ctx); err != nil {
		return nil, fmt.Errorf("open %s: %w", target, target.explain(err))
	}
	return db, nil
}

// Borrow wraps the application's own pool.
func Borrow(ctx context.Context, pool *sql.DB) (*DB, error) {
	if pool == nil {
		return nil, errors.New("the *sql.DB is nil")
	}
	db := &DB{SQL: pool, Borrowed: true}
	return db, db.identify(ctx)
}

// BorrowPgx wraps the application's own pgx pool.
func BorrowPgx(ctx context.Context, pool *pgxpool.Pool) (*DB, error) {
	if pool == nil {
		return nil, errors.New("the *pgxpool.Pool is nil")
	}
	db := &DB{SQL: stdlib.OpenDBFromPool(pool), Pool: pool, Borrowed: true}
	return db, db.identify(ctx)
}

// identify sets the dialect, and closes db if it cannot.
func (db *DB) identify(ctx context.Context) (err error) {
	if db.Server, err = Identify(ctx, db.SQL); err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

// Close closes what Open or Borrow created.
func (db *DB) Close() error {
	if db.Borrowed && db.Pool == nil {
		return nil
	}
	err := db.SQL.Close()
	for _, aimed := range db.partitions {
		err = errors.Join(err, aimed.Close())
	}
	if !db.Borrowed && db.Pool != nil {
		db.Pool.Close()
	}
	return err
}

// DropIdle closes the idle connections of a pool that Waybill owns. When one connection turns out dead or read-only,
// as after a failover, the others are too.
func (db *DB) DropIdle() {
	switch {
	case db.Borrowed:
	case db.Pool != nil:
		db.Pool.Reset()
	default:
		db.SQL.SetMaxIdleConns(0)
		db.SQL.SetMaxIdleConns(db.connections)
	}
}

// Discard closes conn instead of returning it to its pool.
func Discard(conn *sql.Conn) {
	_ = conn.Raw(func(raw any) error {
		// A view of a pgx pool would hand the connection back to that pool, session state and all.
		if view, ok := raw.(*stdlib.Conn); ok {
			DiscardPgx(view.Conn())
		}
		return driver.ErrBadConn
	})
}

// DiscardPgx closes conn, so that its pool drops it on release.
func DiscardPgx(conn *pgx.Conn) {
	closeSocketIfBroken(conn)
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed even if the Terminate message cannot be sent.
}

// closeSocketIfBroken closes the socket of a connection that pgx has given up on. Otherwise pgx keeps its place in
// the pool for 15 seconds while it waits for the server, and stalled connections leave no room for new ones.
func closeSocketIfBroken(conn *pgx.Conn) {
	if conn.IsClosed() {
		_ = conn.PgConn().Conn().Close() // It may be closed already.
	}
}
