package move

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// This file does each step, or each batch of one, exactly once, however often the command is run.

const (
	batchRows  = 2000
	batchBytes = 16 * units.MiB
)

const createProgress = `CREATE TABLE IF NOT EXISTS waybill_move_progress (
	step         varbinary(64) NOT NULL PRIMARY KEY,
	last_key     varbinary(1024) NOT NULL DEFAULT '',
	rows_read    bigint NOT NULL DEFAULT 0,
	rows_written bigint NOT NULL DEFAULT 0
) ENGINE = InnoDB`

// progress is a row of that table. lastKey is a literal of SQL, and is empty before the first batch.
type progress struct {
	lastKey       string
	read, written int64
}

// advance runs work in a transaction that holds a step's progress, and saves that.
func (m *mover) advance(ctx context.Context, step string, work func(*sql.Tx, *progress) error) (at progress, _ error) {
	tx, err := m.db.BeginTx(ctx, nil)
	if err != nil {
		return at, err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after the commit.
	const lock = "INSERT INTO waybill_move_progress (step) VALUES (?) ON DUPLICATE KEY UPDATE step = step"
	if _, err := tx.ExecContext(ctx, lock, step); err != nil {
		return at, err
	}
	row := tx.QueryRowContext(ctx, "SELECT last_key, rows_read, rows_written FROM waybill_move_progress WHERE step = ?", step)
	if err := row.Scan(&at.lastKey, &at.read, &at.written); err != nil {
		return at, err
	}
	if err := work(tx, &at); err != nil {
		return at, fmt.Errorf("%s: %w", step, err)
	}
	const save = "UPDATE waybill_move_progress SET last_key = ?, rows_read = ?, rows_written = ? WHERE step = ?"
	if _, err := tx.ExecContext(ctx, save, at.lastKey, at.read, at.written, step); err != nil {
		return at, err
	}
	return at, tx.Commit()
}

// once does something in each partition, in one transaction.
func (m *mover) once(ctx context.Context, step string, work func(*sql.Tx, partition.Number) error) error {
	_, err := m.advance(ctx, step, func(tx *sql.Tx, at *progress) error {
		for ; at.written < int64(m.count); at.written++ {
			if err := work(tx, partition.Number(at.written)); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// walk goes through some rows of an old table, in the order of a unique key.
type walk struct {
	step, table, where string

	key         string
	isBinaryKey bool

	// size is an expression for a row's bytes, if those can be many.
	size string

	// handle takes the keys of one batch as literals, and returns how many rows it has written.
	handle func(tx *sql.Tx, keys []string) (int64, error)
}

// literal is an expression that gives a column's value as SQL.
func literal(column string, isBinary bool) string {
	if isBinary {
		return "concat('x''', hex(" + column + "), '''')"
	}
	return column
}

func (m *mover) walk(ctx context.Context, w walk) error {
	var total int64
	for {
		var keys []string
		at, err := m.advance(ctx, w.step, func(tx *sql.Tx, at *progress) (err error) {
			if keys, err = m.nextKeys(ctx, tx, w, at.lastKey); err != nil || len(keys) == 0 {
				return err
			}
			written, err := w.handle(tx, keys)
			*at = progress{keys[len(keys)-1], at.read + int64(len(keys)), at.written + written}
			return err
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		if m.OnProgress == nil {
			continue
		}
		if total == 0 {
			if total, err = countRows(ctx, m.db, w.table+" WHERE "+cmp.Or(w.where, "true")); err != nil {
				return err
			}
		}
		m.OnProgress(Progress{w.step, at.read, total})
	}
}

// nextKeys returns at least one while there are any, however large its row.
func (m *mover) nextKeys(ctx context.Context, tx *sql.Tx, w walk, after string) (keys []string, _ error) {
	where := cmp.Or(w.where, "true")
	if after != "" {
		where += " AND " + w.key + " > " + after
	}
	type row struct {
		key  string
		size int64
	}
	rows, err := database.QueryAll(ctx, tx, func(r *row) []any { return []any{&r.key, &r.size} },
		fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT %d",
			literal(w.key, w.isBinaryKey), cmp.Or(w.size, "0"), w.table, where, w.key, cmp.Or(m.batchRows, batchRows)))
	var bytes int64
	for _, r := range rows {
		if bytes += r.size; bytes > batchBytes && len(keys) > 0 {
			break
		}
		keys = append(keys, r.key)
	}
	return keys, err
}
