package client

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// BatchHandler deals with a consumer's next events, in order. Returning nil acks them all. After an error or a panic
// the consumer backs off and then gets those events again, one at a time. In all else it is like a [Handler].
type BatchHandler func(ctx context.Context, batch wire.EventBatch) error

// ConsumeOptions are the settings of [Client.Consume]. The zero value is ready to use.
type ConsumeOptions struct {
	// BatchSize is the most events in a batch, up to 1,000. The default is 100. A batch also stops at 8 MiB.
	BatchSize int

	// These are as in [WorkOptions].
	Lease        time.Duration
	DrainTimeout time.Duration
	Logger       *slog.Logger
}

// Consume runs handler on the events of a registered consumer until ctx ends, and then drains and returns as Work does.
// Any number of processes may run the same consumer: one batch is out at a time.
// On a sharded keyspace, one can be out from each partition, with no order across them.
func (c *Client) Consume(ctx context.Context, consumer string, handler BatchHandler, o ConsumeOptions) error {
	if handler == nil {
		return workloop.Invalid("the handler is nil")
	}
	from := consumerBackend{client: c, name: consumer, handler: handler, size: cmp.Or(o.BatchSize, 100)}
	if _, err := check.Count("BatchSize", from.size); err != nil {
		return err
	}
	options := workloop.Options{Concurrency: 1, Lease: o.Lease, DrainTimeout: o.DrainTimeout}
	return workloop.Run(ctx, from, options, cmp.Or(o.Logger, slog.Default()).With("consumer", consumer))
}

// consumerBackend makes a task of each batch, whose lease is its token. One batch is out at a time, so each list has one
// item.
type consumerBackend struct {
	client  *Client
	name    string
	handler BatchHandler
	size    int
}

func (b consumerBackend) Claim(ctx context.Context, room workloop.Room) ([]workloop.Task[string], error) {
	room.Tasks = b.size
	batch, err := claimToTheEnd(ctx, b.client.ClaimEvents, b.name, room)
	if err != nil || len(batch.Events) == 0 {
		return nil, err
	}
	batch.Events = slicex.Map(batch.Events, withJSON)
	return []workloop.Task[string]{{
		Lease: batch.Token, Deadline: time.Now().Add(room.Lease), Label: slog.String("event", batch.Events[0].ID),
		Run: func(ctx context.Context) error { return b.handler(ctx, batch) },
	}}, nil
}

func (b consumerBackend) IsFatal(err error) bool {
	return isFatal(err)
}

func (b consumerBackend) Extend(ctx context.Context, tokens []string, d time.Duration) ([]error, error) {
	return onLeases(ctx, tokens, func(ctx context.Context, i int) error {
		return b.client.ExtendEvents(ctx, b.name, wire.Extension{Token: tokens[i], Lease: new(wire.Duration(d))})
	})
}

func (b consumerBackend) Complete(ctx context.Context, tokens []string) ([]error, error) {
	return onLeases(ctx, tokens, func(ctx context.Context, i int) error {
		return b.client.Ack(ctx, b.name, wire.Ack{Token: tokens[i]})
	})
}

func (b consumerBackend) Fail(ctx context.Context, tokens []string, failures []workloop.Failure) ([]error, error) {
	return onLeases(ctx, tokens, func(ctx context.Context, i int) error {
		return b.client.FailEvents(ctx, b.name, failureOf(tokens[i], failures[i]))
	})
}

func (b consumerBackend) Snooze(ctx context.Context, tokens []string, delay time.Duration) ([]error, error) {
	return onLeases(ctx, tokens, func(ctx context.Context, i int) error {
		return b.client.ReleaseEvents(ctx, b.name, wire.Release{Token: tokens[i], Delay: wire.Duration(delay)})
	})
}

// onLeases makes a request about each of a consumer's leases.
func onLeases(ctx context.Context, tokens []string, send func(ctx context.Context, i int) error) ([]error, error) {
	return workloop.OneByOne(tokens, func(i int) error {
		ctx, cancel := context.WithTimeout(ctx, silenceLimit)
		defer cancel()
		return withKind(send(ctx, i))
	})
}
