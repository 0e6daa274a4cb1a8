package storage

import (
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
)

// Emit records up to [MaxBatch] outbox events in order, all or none, and returns their ids. If ctx ends while they are
// being written, it waits a second for the outcome; after that, they may or may not be stored.
// On a sharded keyspace, they are in order, and all or none, within each partition.
func (s *Store) Emit(ctx context.Context, events ...outbox.Event) ([]EventID, error) {
	return s.emit(ctx, s.writer, s.recentCatalogue(ctx), events, func(rows []staged.Row) error { return s.emitRows(ctx, rows) })
}

func (s *Store) emitRows(ctx context.Context, rows []staged.Row) error {
	if s.isSharded() {
		return sharded{s}.emitRows(ctx, rows)
	}
	size := groupcommit.Size{Rows: len(rows), Bytes: staged.Size(rows)}
	return classify(ctx, s.emits.Do(ctx, groupKey{}, rows, size, s.emitGroup))
}

func (s *Store) emitGroup(ctx context.Context, members [][]staged.Row) error {
	rows := slices.Concat(members...)
	isStreaming := s.relay.stream.begin(len(members))
	defer s.relay.stream.end(time.Now())
	if isStaged, err := s.stageBehindUncollected(ctx, rows); isStaged || err != nil {
		return err
	}
	if (!isStreaming || len(rows) >= directBatch) && s.relayDirectly(ctx, rows) {
		return nil
	}
	s.relay.stream.noteStaging(len(rows))
	return s.stageAll(ctx, s.writer.Statements(rows), staged.Size(rows))
}

func (s *Store) stageAll(ctx context.Context, statements []staged.Statement, size int64) error {
	stage := func(t *tx) error { return t.stage(statements) }
	// One INSERT can safely run twice, since the relay drops a row whose id it has had. A large one stays in a
	// transaction, as it may need more time than a commit gets.
	if len(statements) == 1 && size <= groupcommit.MaxBytes {
		return s.transact(ctx, driver.OneInsert, txTimeout, stage)
	}
	return s.transact(ctx, driver.Write, timeToStore(size), withClock(stage))
}

// EmitTx is Emit in the caller's transaction: the events exist if and only if that commits. Invalid input is refused
// before any SQL runs. A program that only emits can use package outbox instead, and link much less.
func (s *Store) EmitTx(ctx context.Context, caller Tx, events ...outbox.Event) ([]EventID, error) {
	writer := s.writer
	writer.Sharded = s.isSharded()
	// To read the catalogue would take a second connection, so this goes by what the process knows of it.
	return s.emit(ctx, writer, s.first().catalogues.latest.Load(), events, func(rows []staged.Row) error {
		return s.joinForInsert(ctx, caller, func(t *tx) error { return t.stage(writer.Statements(rows)) })
	})
}

// MaxOutboxPayload is the size of the largest payload that Emit takes.
func (s *Store) MaxOutboxPayload() int64 {
	return s.writer.MaxPayload
}

func (s *Store) emit(
	ctx context.Context, writer staged.Writer, rules *catalogue, events []outbox.Event, stage func([]staged.Row) error,
) (ids []EventID, err error) {
	ctx, span := s.traceEmit(ctx, events)
	defer func() { span.endEmit(err, ids) }()
	own := slicex.Map(events, func(e outbox.Event) staged.Event { return staged.Event(e) })
	if err := check.Each(own, func(i int, _ staged.Event) error { return s.checkEvent(&own[i]) }); err != nil {
		return nil, err
	}
	rows, err := writer.Prepare(ctx, own)
	if err == nil {
		err = check.Each(rows, func(_ int, row staged.Row) error { return rules.checkPayload(row.Type, row.Payload) })
	}
	if err == nil && len(rows) > 0 {
		err = stage(rows)
	}
	if err != nil {
		return nil, err
	}
	return slicex.Map(rows, func(row staged.Row) EventID { return row.ID }), nil
}

func (t *tx) stage(statements []staged.Statement) error {
	for _, statement := range statements {
		if err := t.Run(t.ctx, statement); err != nil {
			return err
		}
	}
	t.changes.Staged = true
	return nil
}
