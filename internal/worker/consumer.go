package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/storage"
)

// BatchHandler is waybill.BatchHandler.
type BatchHandler func(context.Context, storage.Batch) error

// ConsumeOptions has the fields of waybill.ConsumeOptions, which documents them.
type ConsumeOptions struct {
	BatchSize    int
	Lease        time.Duration
	DrainTimeout time.Duration
}

// Consume runs a consumer until ctx ends or the consumer turns out not to exist, and then drains.
func Consume(
	ctx context.Context, store *storage.Store, name string, handler BatchHandler, o ConsumeOptions, log *slog.Logger,
) error {
	if handler == nil {
		return workloop.Invalid("the handler is nil")
	}
	size, log := cmp.Or(o.BatchSize, 100), log.With("consumer", name)
	if _, err := check.Count("BatchSize", size); err != nil {
		return err
	}
	from := &consumerBackend{store: store, name: name, handler: handler, size: size, log: log}
	return workloop.Run(ctx, from, workloop.Options{Concurrency: 1, Lease: o.Lease, DrainTimeout: o.DrainTimeout}, log)
}

// consumerBackend makes a task of each batch. A consumer has one batch out at a time, so each list of leases has one
// item.
type consumerBackend struct {
	store   *storage.Store
	name    string
	handler BatchHandler
	size    int
	log     *slog.Logger

	missed int64 // The number of missed events that the last claim reported.
}

func (b *consumerBackend) Claim(ctx context.Context, room workloop.Room) ([]workloop.Task[storage.ConsumerLease], error) {
	room.Tasks = b.size
	batch, err := b.store.ClaimEvents(ctx, b.name, claimOptions(room))
	if err != nil {
		return nil, err
	}
	if batch.Missed > b.missed {
		b.log.WarnContext(ctx, "retention removed events while this consumer was idle", "missed", batch.Missed)
	}
	b.missed = batch.Missed
	if len(batch.Events) == 0 {
		return nil, nil
	}
	return []workloop.Task[storage.ConsumerLease]{{
		Lease: batch.Lease, Deadline: batch.Deadline,
		Label: slog.Int64("position", batch.Events[0].Position),
		Run:   func(ctx context.Context) error { return b.handler(ctx, batch) },
	}}, nil
}

func (b *consumerBackend) IsFatal(err error) bool {
	return isFatal(err)
}

func (b *consumerBackend) Extend(ctx context.Context, leases []storage.ConsumerLease, d time.Duration) ([]error, error) {
	return asResults(b.store.ExtendEvents(ctx, leases[0], d))
}

func (b *consumerBackend) Complete(ctx context.Context, leases []storage.ConsumerLease) ([]error, error) {
	return asResults(b.store.Ack(ctx, leases[0], storage.AckOptions{}))
}

func (b *consumerBackend) Fail(
	ctx context.Context, leases []storage.ConsumerLease, failures []workloop.Failure,
) ([]error, error) {
	first := failures[0]
	return asResults(b.store.FailEvents(ctx, storage.BatchFailure{
		Lease: leases[0], Error: first.Error, RetryIn: first.RetryIn, Permanent: first.Permanent,
	}))
}

func (b *consumerBackend) Snooze(ctx context.Context, leases []storage.ConsumerLease, d time.Duration) ([]error, error) {
	return asResults(b.store.ReleaseEvents(ctx, leases[0], d))
}

// asResults makes an error about the lease that lease's result, and leaves any other an error of the whole call.
func asResults(err error) ([]error, error) {
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return []error{fmt.Errorf("%w: %w", storage.ErrLeaseLost, err)}, nil
	case err == nil, errors.Is(err, storage.ErrLeaseLost), errors.Is(err, storage.ErrLocked):
		return []error{err}, nil
	}
	return nil, err
}
