package move

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// The statements of this package are made of constants, numbers and hexadecimal literals. Users' text is never in one.

// These are part of the store's format.
const (
	logHead       = "log_head"
	logLowWater   = "log_low_water"
	encryptionRow = "payload_encryption"
	anchorState   = "removed"
)

// column returns the one column of a query's rows.
func column[T any](ctx context.Context, q database.Querier, query string, args ...any) ([]T, error) {
	return database.QueryAll(ctx, q, func(value *T) []any { return []any{value} }, query, args...)
}

// number returns that of a query's first row, or 0 if there is none.
func number(ctx context.Context, q database.Querier, query string, args ...any) (int64, error) {
	values, err := column[int64](ctx, q, query, args...)
	if len(values) == 0 {
		return 0, err
	}
	return values[0], nil
}

func countRows(ctx context.Context, q database.Querier, from string) (int64, error) {
	return number(ctx, q, "SELECT count(*) FROM "+from)
}

func list(values []string) string {
	return strings.Join(values, ", ")
}

func execAll(ctx context.Context, tx *sql.Tx, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// alter runs statements that lock whole tables. Applications' INSERTs can queue behind one, so it does not wait for long.
func alter(ctx context.Context, db *sql.DB, statements ...string) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer database.Discard(conn)
	limit := fmt.Sprint("SET SESSION lock_wait_timeout = ", int(database.LockWait.Seconds()))
	return database.ExecAll(ctx, conn, append([]string{limit}, statements...)...)
}

func oldMeta(ctx context.Context, db *sql.DB, name string) (int64, error) {
	return number(ctx, db, "SELECT value FROM waybill_meta WHERE name = ?", name)
}

func setMeta(ctx context.Context, tx *sql.Tx, p partition.Number, name string, value int64) error {
	return execAll(ctx, tx, fmt.Sprintf("REPLACE INTO %smeta (name, value) VALUES ('%s', %d)", p.Prefix(), name, value))
}

func tablesLike(ctx context.Context, db *sql.DB, pattern string) ([]string, error) {
	return column[string](ctx, db, `
		SELECT table_name FROM information_schema.tables
		WHERE table_schema = DATABASE() AND REGEXP_LIKE(table_name, ?, 'c')`, pattern)
}

// madeTables returns those that a run creates.
func madeTables(ctx context.Context, db *sql.DB) ([]string, error) {
	return tablesLike(ctx, db, "^waybill_(p[0-9]+_[a-z_]+|move_progress|move_places)$")
}

// nextDeliveryID is above those of the deliveries that the reaper has removed, too.
func nextDeliveryID(ctx context.Context, db *sql.DB) (int64, error) {
	return number(ctx, db, `
		SELECT /*+ SET_VAR(information_schema_stats_expiry = 0) */
			greatest(coalesce(auto_increment, 1), (SELECT coalesce(max(id), 0) + 1 FROM waybill_deliveries))
		FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'waybill_deliveries'`)
}
