package storage

import (
	"context"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/staged"
	"github.com/waybillhq/waybill/pkg/outbox"
)

// Emit records up to [MaxBatch] outbox events in order, all or none, and returns their ids.
func (s *Store) Emit(ctx context.Context, events ...outbox.Event) ([]EventID, error) {
	return s.emit(ctx, s.write, events)
}

// EmitTx is Emit in the caller's transaction: the events exist if and only if that commits. Invalid input is refused
// before any SQL runs. A program that only emits can use package outbox instead, and link much less.
func (s *Store) EmitTx(ctx context.Context, tx Tx, events ...outbox.Event) ([]EventID, error) {
	return s.emit(ctx, s.joining(tx), events)
}

// MaxOutboxPayload is the size of the largest payload that Emit takes.
func (s *Store) MaxOutboxPayload() int64 {
	return s.writer.MaxPayload
}

func (s *Store) emit(ctx context.Context, run runner, events []outbox.Event) ([]EventID, error) {
	own := slicex.Map(events, func(e outbox.Event) staged.Event { return staged.Event(e) })
	if err := check.Each(own, func(i int, _ staged.Event) error { return s.checkEvent(&own[i]) }); err != nil {
		return nil, err
	}
	ids, statements, err := s.writer.Prepare(ctx, own)
	if err == nil && len(statements) > 0 {
		err = run(ctx, func(t *tx) error { return t.stage(statements) })
	}
	if err != nil {
		return nil, err
	}
	return slicex.Map(ids, func(id [16]byte) EventID { return id }), nil
}

func (t *tx) stage(statements []staged.Statement) error {
	for _, statement := range statements {
		if err := t.Stage(t.ctx, statement); err != nil {
			return err
		}
	}
	t.staged = true
	return nil
}
