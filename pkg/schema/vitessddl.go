package schema

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// A tablet ends a statement after 30 seconds, so an index on a large table is built by one of Vitess's own migrations. That
// copies the table, and belongs to the cluster: it goes on through a restart of Waybill or of the tablet, and whoever has the
// build lock next waits for it.

const (
	// ownMigrations begins the context of each migration that Waybill submits.
	ownMigrations = "waybill:"

	asMigration = "SET @@ddl_strategy = 'vitess'"

	migrationPoll = 500 * time.Millisecond
)

// migration is a row of SHOW VITESS_MIGRATIONS.
type migration struct {
	id, table, status, context, percent, message string
}

func (m migration) String() string {
	return fmt.Sprintf("Vitess's migration %s of %s is %s, at %s%%", m.id, m.table, m.status, m.percent)
}

func showMigrations(ctx context.Context, conn *sql.Conn, condition string) ([]migration, error) {
	rows, err := queryByName(ctx, conn, "SHOW VITESS_MIGRATIONS WHERE "+condition)
	return slicex.Map(rows, func(row map[string]string) migration {
		return migration{
			id: row["migration_uuid"], table: row["mysql_table"], status: row["migration_status"],
			context: row["migration_context"], percent: row["progress"], message: row["message"],
		}
	}), err
}

func pendingMigrations(ctx context.Context, conn *sql.Conn) ([]migration, error) {
	return showMigrations(ctx, conn, "migration_status IN ('requested', 'queued', 'ready', 'running')")
}

func migrationOf(ctx context.Context, conn *sql.Conn, tableName string) (m migration, found bool, _ error) {
	pending, err := pendingMigrations(ctx, conn)
	m, found = model.Find(pending, func(m migration) bool { return m.table == tableName })
	return m, found, err
}

// addIndex leaves the algorithm to Vitess if the table is large. A person who pastes it gets a migration too.
func (s vitessServer) addIndex(t table, i index, leftover string, large bool) DDL {
	ddl := s.mysqlServer.addIndex(t, i, leftover, large)
	if large && ddl.online {
		ddl.Lock = "writes, for a moment at the end of Vitess's migration"
		ddl.Statements = []string{asMigration, s.alter(t.Name, ddl.clause), "SET @@ddl_strategy = 'direct'"}
	}
	return ddl
}

// prepareOnVitess does all of a change that is a migration, and clears the way for any other.
func prepareOnVitess(ctx context.Context, conn *sql.Conn, c Change, statements []string) (isDone bool, _ error) {
	switch {
	case slices.Contains(statements, asMigration):
		return true, migrate(ctx, conn, statements)
	case c.locksNothing():
		return false, nil
	}
	return false, makeWayFor(ctx, conn, c.Table)
}

// migrate runs the statements that addIndex has made of a large table's index, and waits for the end.
func migrate(ctx context.Context, conn *sql.Conn, statements []string) error {
	name := ownMigrations + rand.Text() // Vitess would take the same statement in the same context for a repeat.
	statements = append([]string{"SET @@migration_context = '" + name + "'"}, statements...)
	if err := database.ExecAll(ctx, conn, statements...); err != nil {
		return err
	}
	if err := awaitMigrations(ctx, conn, name); err != nil {
		return err
	}
	ended, err := showMigrations(ctx, conn, "migration_context = '"+name+"'")
	if failed, found := model.Find(ended, func(m migration) bool { return m.status != "complete" }); found { // On any shard.
		return fmt.Errorf("%s: %s", failed, failed.message)
	}
	return err
}

// awaitMigrations waits for those whose context begins in some way. Its queries also keep the vtgate's lock alive.
func awaitMigrations(ctx context.Context, conn *sql.Conn, prefix string) error {
	for {
		pending, err := pendingMigrations(ctx, conn)
		if !slices.ContainsFunc(pending, func(m migration) bool { return strings.HasPrefix(m.context, prefix) }) {
			return err
		}
		if !pause.For(ctx, migrationPoll) {
			return ctx.Err()
		}
	}
}

// makeWayFor comes before a table is changed directly, which a migration's copy of that table would undo. It cancels one of
// Waybill's own, which is begun again later. Anybody else's blocks the change.
func makeWayFor(ctx context.Context, conn *sql.Conn, tableName string) error {
	m, found, err := migrationOf(ctx, conn, tableName)
	if !found {
		return err
	}
	if strings.HasPrefix(m.context, ownMigrations) {
		return database.ExecAll(ctx, conn, "ALTER VITESS_MIGRATION '"+m.id+"' CANCEL")
	}
	const lockWaitTimeout = 1205 // The caller then waits and tries again, as for a transaction that is in the way.
	return &mysql.MySQLError{Number: lockWaitTimeout, Message: m.String()}
}
