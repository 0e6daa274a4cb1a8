// Package mysql is the store's MySQL dialect.
//
// Its statements name their index, because with stale statistics or a small table MySQL would scan, and a locking scan
// waits on rows that it does not want. They name secondary indexes in hints: FORCE INDEX would turn an operator's
// renamed index into an error.
package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/multirow"
	"github.com/waybillhq/waybill/pkg/storage/internal/mysql/gen"
)

// Driver implements driver.Driver.
type Driver struct {
	db             *sql.DB
	begin, restore []string
	borrowed       bool
}

// New returns the driver for db.
func New(db *database.DB) *Driver {
	d := &Driver{db: db.SQL, begin: []string{"START TRANSACTION"}, borrowed: db.Borrowed}
	if !db.Borrowed {
		return d // Its connections were given Waybill's settings when they were made.
	}
	// MySQL has no settings that end with the transaction, so the application's wait in user variables meanwhile.
	var set, restore []string
	settings := database.MySQLLimits()
	settings["character_set_results"] = "'binary'" // Staged text must not be converted on its way out.
	for name, value := range settings {
		set = append(set, fmt.Sprintf("@waybill_%[1]s = @@session.%[1]s, @@session.%[1]s = %[2]s", name, value))
		restore = append(restore, fmt.Sprintf("@@session.%[1]s = @waybill_%[1]s, @waybill_%[1]s = NULL", name))
	}
	d.begin = []string{"SET " + strings.Join(set, ", "), "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION"}
	d.restore = []string{"SET " + strings.Join(restore, ", ")}
	return d
}

// Conn implements driver.Driver.
func (d *Driver) Conn(ctx context.Context, access driver.Access) (*driver.Conn, error) {
	conn, err := driver.FromSQL(ctx, d.db, func(conn *sql.Conn) driver.Queries { return adapt(conn) })
	// A borrowed connection may have autocommit off, so even a read must end its transaction.
	if err == nil && (access == driver.Write || d.borrowed) {
		conn.Begin, conn.Restore = d.begin, d.restore
	}
	return conn, err
}

// Join implements driver.Driver.
func (*Driver) Join(_ context.Context, tx driver.CallerTx) (driver.Queries, error) {
	if tx.SQL == nil {
		return nil, errors.New("the database is MySQL, so the transaction must be a *sql.Tx")
	}
	return adapt(tx.SQL), nil
}

type adapter struct {
	*gen.Queries
	multirow.Inserter
}

func adapt(db gen.DBTX) adapter {
	a := adapter{Queries: gen.New(db)}
	a.Inserter = multirow.Inserter{Exec: db.ExecContext, Find: a.FindEvents, OnTakenSubject: "ON DUPLICATE KEY UPDATE"}
	return a
}
