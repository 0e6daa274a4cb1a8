package move

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// This file changes, in a partition's rows, what depends on which of the events it has got.

func (m *mover) adjustSubscriptions(ctx context.Context, tx *sql.Tx, p partition.Number, ids string) error {
	type row struct{ id, position int64 }
	disabled, err := database.QueryAll(ctx, tx, func(r *row) []any { return []any{&r.id, &r.position} }, `
		SELECT queue_id, disabled_position FROM waybill_subscriptions
		WHERE disabled_position IS NOT NULL AND queue_id IN (`+ids+")")
	for _, r := range disabled {
		position, err := m.newPosition(ctx, tx, p, r.position)
		if err != nil {
			return err
		}
		update := fmt.Sprintf("UPDATE %ssubscriptions SET disabled_position = %d WHERE queue_id = %d", p.Prefix(), position, r.id)
		if err := execAll(ctx, tx, update); err != nil {
			return err
		}
	}
	return err
}

// adjustLines is for a line whose events have several homes, as a subscription's has if it takes one subject from two sources.
// Each part is then a line of its own, and the mark has the promoter let its first delivery go.
func (m *mover) adjustLines(ctx context.Context, tx *sql.Tx, p partition.Number, keys string) error {
	return execAll(ctx, tx, fmt.Sprintf(`
		UPDATE (SELECT min(id) AS id FROM %[1]sdeliveries FORCE INDEX (idx_subject_key_id)
			WHERE subject_key IN (%[2]s) GROUP BY subject_key) firsts
		STRAIGHT_JOIN %[1]sdeliveries d ON d.id = firsts.id
		SET d.review_at = d.created_at WHERE d.state = 'blocked' AND d.review_at IS NULL`, p.Prefix(), keys))
}

// cursor is a consumer's places in a log, and the dead letter that its holder has.
type cursor struct {
	id                                     int64
	position, handed, scanned, singlyUntil int64
	redrive                                sql.NullInt64
}

func (m *mover) adjustConsumers(ctx context.Context, tx *sql.Tx, p partition.Number, ids string) error {
	fields := func(c *cursor) []any {
		return []any{&c.id, &c.position, &c.handed, &c.scanned, &c.singlyUntil, &c.redrive}
	}
	cursors, err := database.QueryAll(ctx, tx, fields, fmt.Sprintf(`
		SELECT queue_id, position, handed_position, scanned_position, singly_until,
			(SELECT id FROM %sdeliveries WHERE id = redrive_id + %d)
		FROM waybill_consumers WHERE queue_id IN (%s)`, p.Prefix(), p.Base(), ids))
	for _, c := range cursors {
		if err := m.adjustConsumer(ctx, tx, p, c); err != nil {
			return err
		}
	}
	return err
}

// adjustConsumer leaves a lease or a run of failures only where the events are that it concerns. Elsewhere it would count
// against one that has never been handed out.
func (m *mover) adjustConsumer(ctx context.Context, tx *sql.Tx, p partition.Number, c cursor) (err error) {
	for _, position := range []*int64{&c.position, &c.handed, &c.scanned, &c.singlyUntil} {
		if *position, err = m.newPosition(ctx, tx, p, *position); err != nil {
			return err
		}
	}
	hasBatch := c.position < c.handed
	set := fmt.Sprintf("position = %d, handed_position = %d, scanned_position = %d, singly_until = %d",
		c.position, c.handed, c.scanned, c.singlyUntil)
	if !hasBatch {
		set += ", attempts = 0, last_error = NULL"
	}
	switch {
	case c.redrive.Valid:
		set += fmt.Sprint(", redrive_id = ", c.redrive.Int64)
	case hasBatch: // A lease with a redrive is for that alone. MySQL assigns from left to right.
		set += ", lease_token = IF(redrive_id IS NULL, lease_token, 0), due_at = IF(redrive_id IS NULL, due_at, 0)" +
			", redrive_id = NULL"
	default:
		set += ", lease_token = 0, due_at = 0, redrive_id = NULL"
	}
	return execAll(ctx, tx, fmt.Sprintf("UPDATE %sconsumers SET %s WHERE queue_id = %d", p.Prefix(), set, c.id))
}
