// Package worker runs a Go handler on the store's queues and consumers. It makes each a backend of package workloop.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Handler is waybill.Handler.
type Handler func(context.Context, storage.Claimed) error

// Work works on a queue until ctx ends or the queue turns out not to exist, and then drains.
func Work(
	ctx context.Context, store *storage.Store, queue string, handler Handler, o workloop.Options, log *slog.Logger,
) error {
	if handler == nil {
		return workloop.Invalid("the handler is nil")
	}
	return workloop.Run(ctx, queueBackend{store: store, queue: queue, handler: handler}, o, log.With("queue", queue))
}

// queueBackend makes a task of each delivery.
type queueBackend struct {
	store   *storage.Store
	queue   string
	handler Handler
}

func (b queueBackend) Claim(ctx context.Context, room workloop.Room) ([]workloop.Task[storage.Lease], error) {
	claimed, err := b.store.Claim(ctx, b.queue, claimOptions(room))
	tasks := make([]workloop.Task[storage.Lease], len(claimed))
	for i := range claimed {
		tasks[i] = b.taskOf(&claimed[i])
	}
	return tasks, err
}

func (b queueBackend) taskOf(c *storage.Claimed) workloop.Task[storage.Lease] {
	return workloop.Task[storage.Lease]{
		Lease: c.Lease, Deadline: c.Deadline, Bytes: int64(len(c.Event.Payload)),
		Label: slog.Int64("delivery", int64(c.Lease.DeliveryID)),
		Run: func(ctx context.Context) error {
			// Otherwise one slow handler would keep all the payloads of its claim in memory.
			defer func() { *c = storage.Claimed{} }()
			return b.handler(tracing.Of(c.Event.Metadata).Into(ctx), *c)
		},
	}
}

func (b queueBackend) IsFatal(err error) bool {
	return isFatal(err)
}

func (b queueBackend) Extend(ctx context.Context, leases []storage.Lease, d time.Duration) ([]error, error) {
	return b.store.ExtendMany(ctx, leases, d)
}

func (b queueBackend) Complete(ctx context.Context, leases []storage.Lease) ([]error, error) {
	return b.store.CompleteMany(ctx, leases)
}

func (b queueBackend) Fail(ctx context.Context, leases []storage.Lease, failures []workloop.Failure) ([]error, error) {
	reports := make([]storage.Failure, len(failures))
	for i, f := range failures {
		reports[i] = storage.Failure{Lease: leases[i], Error: f.Error, RetryIn: f.RetryIn, Permanent: f.Permanent}
	}
	return b.store.FailMany(ctx, reports)
}

func (b queueBackend) Snooze(ctx context.Context, leases []storage.Lease, delay time.Duration) ([]error, error) {
	return b.store.SnoozeMany(ctx, leases, delay)
}

func claimOptions(room workloop.Room) storage.ClaimOptions {
	return storage.ClaimOptions{Max: room.Tasks, MaxBytes: room.Bytes, Lease: room.Lease, Wait: time.Minute}
}

// isFatal is true of a queue or a consumer that does not exist, and of a queue that is the sender's.
func isFatal(err error) bool {
	return errors.Is(err, storage.ErrNotFound) || errors.Is(err, storage.ErrConflict)
}
