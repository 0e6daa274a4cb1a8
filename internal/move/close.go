package move

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
)

// This file closes the single database, and opens it again.

const (
	// movingRow has the number of partitions, in the old waybill_meta, for as long as that is closed.
	movingRow = "moving_to_partitions"

	openOutbox   = "waybill_outbox"
	closedOutbox = "waybill_outbox_closed"

	// UndoCommand is what calls [Undo].
	UndoCommand = "waybill schema partition --undo"
)

// closeTables stops any replica that is still running, and then waits for the transactions that it has begun.
func (m *mover) closeTables(ctx context.Context) error {
	_, err := m.db.ExecContext(ctx, "REPLACE INTO waybill_meta (name, value) VALUES (?, ?), (?, ?)",
		fence.OldestRow, fence.Moved, movingRow, m.Partitions)
	if err != nil {
		return err
	}
	if !pause.For(ctx, 2*fence.RecheckInterval) {
		return ctx.Err()
	}
	locks := slicex.Map(tables, func(t table) string { return t.source() + " WRITE" })
	if err := alter(ctx, m.db, "LOCK TABLES waybill_meta WRITE, "+list(locks), "UNLOCK TABLES"); err != nil {
		return fmt.Errorf("wait for the transactions that are using Waybill's tables: %w", err)
	}
	return nil
}

// closeOutbox waits for the transactions that have staged something. Any later INSERT fails, since nobody would relay its row.
func (m *mover) closeOutbox(ctx context.Context) error {
	found, err := tablesLike(ctx, m.db, "^"+openOutbox+"$")
	if err != nil || len(found) == 0 {
		return err
	}
	if err := alter(ctx, m.db, "RENAME TABLE "+openOutbox+" TO "+closedOutbox); err != nil {
		return fmt.Errorf("close the outbox, which waits for the applications' transactions: %w", err)
	}
	return nil
}

// Undo drops what [Run] has made, and opens the single database as it was. It can be interrupted too.
func Undo(ctx context.Context, db *database.DB) error {
	begun, err := partitionsBegun(ctx, db)
	if err != nil {
		return err
	}
	if begun == 0 {
		return errors.New("no move has begun in this database, so there is nothing to undo")
	}
	made, err := madeTables(ctx, db.SQL)
	if err != nil {
		return err
	}
	closed, err := tablesLike(ctx, db.SQL, "^"+closedOutbox+"$")
	if err != nil {
		return err
	}
	var statements []string
	if len(made) > 0 { // They go all or none, so no note of progress outlasts its rows.
		statements = append(statements, "DROP TABLE "+list(made))
	}
	if len(closed) > 0 {
		statements = append(statements, "RENAME TABLE "+closedOutbox+" TO "+openOutbox)
	}
	return alter(ctx, db.SQL, append(statements, "BEGIN",
		fmt.Sprintf("UPDATE waybill_meta SET value = %d WHERE name = '%s'", fence.Level, fence.OldestRow),
		fmt.Sprintf("DELETE FROM waybill_meta WHERE name = '%s'", movingRow), "COMMIT")...)
}
