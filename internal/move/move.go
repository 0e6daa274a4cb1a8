// Package move sorts the rows of a single MySQL database into the tables of partitions, on the same server. Vitess's
// MoveTables then takes those to a sharded keyspace. docs/move-to-shards.md has the whole procedure.
//
// It first closes the old tables to every replica, and changes none of their rows but two in waybill_meta. Each batch commits
// with a note of how far its step has got, so a run can be interrupted anywhere. No replica can start on the partitions until
// their counts have been verified, and the old outbox has been closed and copied.
package move

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema"
)

// Options are the settings of [Run].
type Options struct {
	Partitions int

	// KeepOutboxOpen lets applications go on staging events. The move is then unfinished until a run without it.
	KeepOutboxOpen bool

	// SecretKeys are needed only if a notice of a dead letter is encrypted.
	SecretKeys []string

	// OnProgress, if it is set, is called after each batch.
	OnProgress func(Progress)

	// batchRows replaces the constant of that name in tests.
	batchRows int
}

// Progress is how far a step has got.
type Progress struct {
	Step        string
	Done, Total int64
}

// Count is a table's rows, as they have been verified.
type Count struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`

	// Partitions has those of each. A common setting counts in all.
	Partitions []int64 `json:"partitions"`
}

// TablesToMove lists those of the partitions that have rows, or will get the staged ones. The others are left out since each
// table costs a workflow some seconds, however empty.
func TablesToMove(counts []Count) (names []string) {
	for p := range partition.Number(len(counts[0].Partitions)) {
		names = append(names, p.Prefix()+"meta", p.Prefix()+outbox.name)
		for _, count := range counts {
			hasAnchor := count.Table == "deliveries"
			if count.Table != outbox.name && (count.Partitions[p] > 0 || hasAnchor) {
				names = append(names, p.Prefix()+count.Table)
			}
		}
	}
	return names
}

// mover is one run.
type mover struct {
	Options
	db    *sql.DB
	count partition.Count

	// oldHead and oldLowWater describe the single database's log.
	oldHead, oldLowWater int64
}

// Run makes the partitions, or goes on with them. Nothing is changed if [Check] fails.
func Run(ctx context.Context, db *database.DB, options Options) ([]Count, error) {
	m := &mover{Options: options, db: db.SQL, count: partition.Count(options.Partitions)}
	if err := checkPossible(ctx, db, m.count); err != nil {
		return nil, err
	}
	if err := m.closeTables(ctx); err != nil {
		return nil, err
	}
	if err := checkContents(ctx, db); err != nil { // A replica that was still running may have changed them.
		return nil, fmt.Errorf("%w\nThe database is closed by now; to open it again, run: %s", err, UndoCommand)
	}
	for _, step := range []func(context.Context) error{m.readLog, m.createTables, m.placeEvents, m.copyTables, m.setCounters} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	counts, err := m.verify(ctx)
	if err != nil || m.KeepOutboxOpen {
		return counts, err
	}
	staged, err := m.moveOutbox(ctx)
	if err != nil {
		return nil, err
	}
	return append(counts, staged), m.once(ctx, "open", func(tx *sql.Tx, p partition.Number) error {
		return setMeta(ctx, tx, p, fence.OldestRow, fence.Level)
	})
}

func (m *mover) readLog(ctx context.Context) (err error) {
	if m.oldHead, err = oldMeta(ctx, m.db, logHead); err != nil {
		return err
	}
	m.oldLowWater, err = oldMeta(ctx, m.db, logLowWater)
	return err
}

// createTables gives each partition the old waybill_meta, which keeps replicas away from it too.
func (m *mover) createTables(ctx context.Context) error {
	plan, err := schema.PlanPartitions(m.Partitions)
	if err != nil {
		return err
	}
	existing, err := madeTables(ctx, m.db)
	if err != nil {
		return err
	}
	ddl, metaRows := []string{createProgress, createPlaces}, map[string][]string{}
	for _, change := range plan.Changes {
		switch {
		case !strings.HasPrefix(change.What, "table "):
			metaRows[change.Table] = append(metaRows[change.Table], change.Statements...)
		case change.Table != openOutbox && !slices.Contains(existing, change.Table):
			ddl = append(ddl, change.Statements...)
		}
	}
	if err := alter(ctx, m.db, ddl...); err != nil {
		return fmt.Errorf("create the partitions' tables: %w", err)
	}
	return m.once(ctx, "meta", func(tx *sql.Tx, p partition.Number) error {
		meta := p.Prefix() + "meta"
		return execAll(ctx, tx, append(metaRows[meta],
			fmt.Sprintf("DELETE FROM %s WHERE name = '%s'", meta, fence.CompressionRow), // Only a new database begins with it.
			fmt.Sprintf("REPLACE INTO %s (name, value) SELECT name, value FROM waybill_meta WHERE name <> '%s'", meta, movingRow),
		)...)
	})
}

// setCounters gives each partition its log's ends, and an anchor above every id that the single database has given out.
func (m *mover) setCounters(ctx context.Context) error {
	anchor, err := nextDeliveryID(ctx, m.db)
	if err != nil {
		return err
	}
	return m.once(ctx, "counters", func(tx *sql.Tx, p partition.Number) error {
		for name, old := range map[string]int64{logHead: m.oldHead, logLowWater: m.oldLowWater} {
			position, err := m.newPosition(ctx, tx, p, old)
			if err != nil {
				return err
			}
			if err := setMeta(ctx, tx, p, name, position); err != nil {
				return err
			}
		}
		return execAll(ctx, tx, fmt.Sprintf(`
			INSERT INTO %sdeliveries (id, queue_id, event_id, state, event_size, created_at, due_at)
			VALUES (%d, 0, 0, '%s', 0, 0, 0)`, p.Prefix(), p.Base()+anchor, anchorState))
	})
}

func (m *mover) moveOutbox(ctx context.Context) (Count, error) {
	if err := m.closeOutbox(ctx); err != nil {
		return Count{}, err
	}
	if err := m.copyTable(ctx, outbox); err != nil {
		return Count{}, err
	}
	return m.verifyTable(ctx, outbox)
}
