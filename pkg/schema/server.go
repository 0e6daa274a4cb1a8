package schema

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// ddlLockWait is short because live queries queue behind a statement that waits for a table lock. It is longer than
// PostgreSQL's default deadlock_timeout, after which an autovacuum that is in the way gives up.
const ddlLockWait = 2 * time.Second

// server is what differs between the dialects.
type server interface {
	ddlWriter
	sessionViewer
	manners() manners

	// inspect reads what the database has of the wanted things and, for Waybill's own, any other waybill_ table. It also
	// learns what the ddlWriter must know. It takes no advisory lock, so it may leave out a table that is just appearing.
	inspect(ctx context.Context, conn lockedConn, wanted *release) (live, error)

	// estimate reads a table's size from the statistics, which may be far too low.
	estimate(ctx context.Context, conn *sql.Conn, tableName string) (rows, bytes int64, err error)

	// tryLock takes a lock if it is free, and returns the connection's id. It never waits in the server, where on
	// PostgreSQL it would deadlock with a CREATE INDEX CONCURRENTLY.
	tryLock(ctx context.Context, conn *sql.Conn, l lock) (id int64, locked bool, err error)

	// undo recovers from a statement that failed under the schema lock, and keeps that lock.
	undo(ctx context.Context, conn *sql.Conn) error

	// unlock commits. After the schema lock, it also undoes whatever tryLock did to the session.
	unlock(ctx context.Context, conn *sql.Conn, l lock) error
}

// manners are what a dialect's sessions need.
type manners struct {
	// end closes any transaction that reading may have begun.
	end []string

	// preamble, if it is set, begins a script for a person to run.
	preamble string
}

// ddlWriter words each change in a dialect. want is from the files, and have is the same table in the database.
type ddlWriter interface {
	// createTable runs t.Create or t.Unlinked.
	createTable(t table, statements []string) DDL
	createObject(o model.Object) DDL
	addColumn(want, have table, c column) DDL
	addConstraint(want, have table, c model.Constraint) DDL

	// addIndex first drops an invalid leftover, if that has a name.
	addIndex(t table, i index, leftover string, large bool) DDL

	// adoptIndex makes a unique index into the constraint that i is. It has no statements where there is no difference.
	adoptIndex(t table, i index, name string) DDL

	// addValue adds the nth value of an enum, and widenEnum those that a column's own ENUM lacks.
	addValue(want, have model.Object, n int) DDL
	widenEnum(t table, c column) DDL

	// retireColumn drops a column for the fence.
	retireColumn(tableName, name string) DDL

	// changeRows is for statements that are not DDL.
	changeRows(statements ...string) DDL

	// upsert inserts rows into a table whose key is the column name. In update, a row that exists is called m.
	upsert(tableName string, rows newRows, update string) string

	// These take the names of live objects, which can be anything. qualified writes one as a statement must have it.
	qualified(name string) string
	dropColumn(tableName, name string) string
	dropIndex(tableName string, i index) string
	dropConstraint(tableName string, c model.Constraint) string

	// These say what a person must do to give something its defined form.
	restoreColumn(want, have table, c column) string
	restoreFiller(want, have table, c column) string
	restoreKey(want, have table) string
	restoreIndex(want, have table, i, present index) string
	restoreConstraint(want, have table, c, present model.Constraint) string
	restoreTrait(want, have table, trait model.Trait) string
	restoreComment(t table, c column) string
	restoreObject(want, have model.Object) string

	// restoreLinked changes columns that foreign keys tie together. It is empty if restoreColumn serves for each.
	restoreLinked(l linked) string
}

// newRows are those of an INSERT. Each text is a list without its brackets.
type newRows struct {
	columns string
	values  []string
}

func (r newRows) String() string {
	return "(" + r.columns + ") VALUES (" + strings.Join(r.values, "), (") + ")"
}

// sessionViewer looks at other sessions, as far as the role may.
type sessionViewer interface {
	// holder returns a session with the id 0 if the lock is free.
	holder(ctx context.Context, conn *sql.Conn, l lock) (session, error)

	// blockers returns the oldest few of the sessions that have held a table for a while, but not the holder of l.
	blockers(ctx context.Context, conn *sql.Conn, tableName string, l lock) ([]session, error)

	// isConnected reports whether the very session that took a lock is still there.
	isConnected(ctx context.Context, conn *sql.Conn, l lock, id int64) (bool, error)

	progress(ctx context.Context, conn *sql.Conn, id int64) (string, error)

	// killStatement is the statement that ends a session, and whatever it is running.
	killStatement(id int64) string
}

func serverFor(found database.Server, in setting, wanted *release) server {
	switch found.Dialect {
	case database.MySQL:
		if found.Vitess {
			return vitessServer{&mysqlServer{application: wanted.application}}
		}
		return &mysqlServer{application: wanted.application}
	case database.Postgres:
		s := &postgresServer{setting: in, application: wanted.application, outsiders: "PUBLIC", elsewhere: map[string]table{}}
		for _, t := range wanted.Tables {
			if t.Namespace != "" {
				s.elsewhere[t.Name] = t
			}
		}
		return s
	default:
		return sqliteServer{application: wanted.application}
	}
}

// session is a connection to the server. What the role may not see of it is empty.
type session struct {
	id          int64
	user, state string
	seconds     int64

	// statement is never shown, since it may be the application's and hold its data.
	statement string
}

func (s session) String() string {
	if s.state == "" {
		return fmt.Sprintf("connection %d", s.id)
	}
	age := units.Duration(time.Duration(s.seconds) * time.Second)
	return fmt.Sprintf("connection %d (user %q, %s for %s)", s.id, s.user, s.state, age)
}

func (s *session) fields() []any {
	return []any{&s.id, &s.user, &s.state, &s.seconds, &s.statement}
}
