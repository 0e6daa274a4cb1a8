package waybill

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/telemetry/spans"
	"github.com/waybillhq/waybill/internal/worker"
)

// BatchHandler deals with a consumer's next events, in order. Returning nil acks them all. After an error or a panic
// the consumer backs off and then gets those events again, one at a time. [Permanent], [RetryIn] and [Snooze] work
// here too, and its context is cancelled as a [Handler]'s is.
//
// An event can come more than once. To make a handler's own writes happen exactly once, call AckTx in their
// transaction.
type BatchHandler func(ctx context.Context, batch Batch) error

// ConsumeOptions are the settings of [Client.Consume]. The zero value is ready to use.
type ConsumeOptions struct {
	// BatchSize is the most events in a batch, up to 1,000. The default is 100. A batch also stops at 8 MiB.
	BatchSize int

	// Lease and DrainTimeout are as in [WorkOptions].
	Lease        time.Duration
	DrainTimeout time.Duration
}

// Consume runs handler on the events of a registered consumer until ctx ends, and then drains as Work does. Any number
// of processes may run the same consumer: one batch is out at a time.
// On a sharded keyspace, one can be out from each partition, with no order across them.
//
// It returns nil after a drain, and an [ErrNotFound] if the consumer is not registered or is unregistered.
func (c *Client) Consume(ctx context.Context, consumer string, handler BatchHandler, options ConsumeOptions) error {
	traced := spans.BatchHandler(c.upkeep.Tracer(), consumer, worker.BatchHandler(handler))
	return worker.Consume(ctx, c.Store, consumer, traced, worker.ConsumeOptions(options), c.log)
}
