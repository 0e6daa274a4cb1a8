package waybill

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/telemetry/spans"
	"github.com/waybillhq/waybill/internal/worker"
	"github.com/waybillhq/waybill/internal/workloop"
)

// Handler does the work of one delivery. Returning nil completes it. An error or a panic fails the attempt, and the
// queue's retry schedule decides what follows, unless the error is from [Permanent], [RetryIn] or [Snooze].
//
// A handler may run for hours. Its context is cancelled when the lease is lost or the delivery cancelled, with an
// [ErrLeaseLost] as the cause, or at the end of a drain, with [ErrShutdown].
//
// A delivery can run more than once, as after a crash. To make a handler's own writes happen exactly once, call
// CompleteTx in their transaction.
type Handler func(ctx context.Context, delivery Claimed) error

// WorkOptions are the settings of [Client.Work]. The zero value is ready to use.
type WorkOptions struct {
	// Concurrency is the most handlers that run at once, up to 10,000. The default is 10. If handlers hold connections
	// of a pool that Waybill shares, keep it below that pool's size, so that leases can still be extended.
	Concurrency int

	// MaxBytes stops claims while the payloads in hand add up to this much. The default is 256 MiB.
	MaxBytes int64

	// Lease is how long a delivery stays with a worker that has crashed. It does not limit a handler, because Work
	// extends it. It is from 100ms to 24h, and 30s by default.
	Lease time.Duration

	// DrainTimeout is how long handlers may go on after shutdown begins. The default is 20s.
	DrainTimeout time.Duration
}

// ErrShutdown is the cause with which a handler's context is cancelled at the end of a drain.
var ErrShutdown = workloop.ErrShutdown

// Work runs handler on the deliveries of a queue until ctx ends, and rides out outages of the database. It then
// drains: it claims no more, and waits for the handlers. Those that outlast the DrainTimeout are cancelled, and their
// deliveries released at no attempt's cost.
//
// It returns nil after a drain, an [ErrNotFound] if the queue does not exist or is deleted, and an [ErrConflict] if it
// has a URL, which makes it the sender's.
func (c *Client) Work(ctx context.Context, queue string, handler Handler, options WorkOptions) error {
	traced := spans.Handler(c.upkeep.Tracer(), queue, worker.Handler(handler))
	return worker.Work(ctx, c.Store, queue, traced, workloop.Options(options), c.log)
}

// Permanent marks a handler's error as one that no retry will cure: the delivery becomes a dead letter at once.
// It returns nil if err is nil.
func Permanent(err error) error {
	return workloop.Permanent(err)
}

// RetryIn marks a handler's error with the wait before the next attempt, in place of the schedule's.
// It returns nil if err is nil.
func RetryIn(wait time.Duration, err error) error {
	return workloop.RetryIn(wait, err)
}

// Snooze returns an error with which a handler gives its delivery back for a while, at no attempt's cost.
func Snooze(wait time.Duration) error {
	return workloop.Snooze(wait)
}
