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

// consumerBackend makes a task of each batch.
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
	return onLeases(leases, func(i int) error { return b.store.ExtendEvents(ctx, leases[i], d) })
}

func (b *consumerBackend) Complete(ctx context.Context, leases []storage.ConsumerLease) ([]error, error) {
	return onLeases(leases, func(i int) error { return b.store.Ack(ctx, leases[i], storage.AckOptions{}) })
}

func (b *consumerBackend) Fail(
	ctx context.Context, leases []storage.ConsumerLease, failures []workloop.Failure,
) ([]error, error) {
	return onLeases(leases, func(i int) error {
		f := failures[i]
		return b.store.FailEvents(ctx, storage.BatchFailure{
			Lease: leases[i], Error: f.Error, RetryIn: f.RetryIn, Permanent: f.Permanent,
		})
	})
}

func (b *consumerBackend) Snooze(ctx context.Context, leases []storage.ConsumerLease, d time.Duration) ([]error, error) {
	return onLeases(leases, func(i int) error { return b.store.ReleaseEvents(ctx, leases[i], d) })
}

// onLeases counts the lease of a consumer that has been deleted as lost.
func onLeases(leases []storage.ConsumerLease, call func(i int) error) ([]error, error) {
	return workloop.OneByOne(leases, func(i int) error {
		err := call(i)
		if errors.Is(err, storage.ErrNotFound) {
			return fmt.Errorf("%w: %w", storage.ErrLeaseLost, err)
		}
		return err
	})
}
