package move

import (
	"context"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/database/partition"
)

// verify counts the rows on both sides, and checks what the store could not work without.
func (m *mover) verify(ctx context.Context) (counts []Count, _ error) {
	for _, t := range tables {
		count, err := m.verifyTable(ctx, t)
		if err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	for _, p := range m.all() {
		if err := m.verifyPartition(ctx, p); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

func mismatch(format string, args ...any) error {
	return fmt.Errorf("%s; do not use the partitions. If anything has written to the tables meanwhile, stop it, "+
		"and begin again after: %s", fmt.Sprintf(format, args...), UndoCommand)
}

func (m *mover) verifyTable(ctx context.Context, t table) (count Count, err error) {
	count.Table = t.name
	if count.Rows, err = countRows(ctx, m.db, t.source()); err != nil {
		return count, err
	}
	var found, read, written int64
	for _, p := range m.all() {
		rows, err := countRows(ctx, m.db, p.Prefix()+t.name)
		if err != nil {
			return count, err
		}
		if t.name == "deliveries" {
			rows-- // Its anchor.
		}
		count.Partitions, found = append(count.Partitions, rows), found+rows
	}
	err = m.db.QueryRowContext(ctx, "SELECT rows_read, rows_written FROM waybill_move_progress WHERE step = ?", t.step()).
		Scan(&read, &written)
	switch {
	case err != nil:
		return count, err
	case count.Rows != read:
		return count, mismatch("%s has %d rows, and %d have been copied", t.source(), count.Rows, read)
	case found != written || found < read:
		return count, mismatch("the partitions have %d rows of %s, and were given %d", found, t.source(), written)
	}
	return count, nil
}

// faults each count, in a partition, something of which there must be none. $start is where its log begins.
var faults = []struct{ query, what string }{
	{
		`SELECT abs(count(*) + $start - (SELECT value FROM waybill_meta WHERE name = '` + logHead + `'))
		FROM waybill_events WHERE position IS NOT NULL`,
		"positions that have no event, or are past the head of the log",
	},
	{
		`SELECT count(*) FROM (SELECT DISTINCT state, queue_id FROM waybill_deliveries) d
		WHERE state <> '` + anchorState + `' AND NOT EXISTS (SELECT 1 FROM waybill_queues WHERE id = d.queue_id)`,
		"deliveries whose queue is not there",
	},
}

func (m *mover) verifyPartition(ctx context.Context, p partition.Number) error {
	for _, fault := range faults {
		query := strings.ReplaceAll(p.Renamer().Replace(fault.query), "$start", fmt.Sprint(m.startOfLog(p)))
		found, err := number(ctx, m.db, query)
		if err != nil {
			return err
		}
		if found > 0 {
			return mismatch("partition %d has %s", p, fault.what)
		}
	}
	return nil
}
