package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// Handler does the work of one delivery. Returning nil completes it. An error or a panic fails the attempt, and the
// queue's retry schedule decides what follows, unless the error is from [Permanent], [RetryIn] or [Snooze].
//
// The event's PayloadBase64 always has the exact bytes of its payload, and Payload has the JSON if there is any.
//
// A handler may run for hours. Its context is cancelled when the lease is lost or the delivery cancelled, with an
// [ErrLeaseLost] as the cause, or at the end of a drain, with [ErrShutdown].
type Handler func(ctx context.Context, delivery wire.Claimed) error

// WorkOptions are the settings of [Client.Work]. The zero value is ready to use.
type WorkOptions struct {
	// Concurrency is the most handlers that run at once, up to 10,000. The default is 10.
	Concurrency int

	// MaxBytes stops claims while the payloads in hand add up to this much. The default is 256 MiB.
	MaxBytes int64

	// Lease is how long a delivery stays with a worker that has crashed. It does not limit a handler, because Work
	// extends it. It is from 100ms to 24h, and 30s by default.
	Lease time.Duration

	// DrainTimeout is how long handlers may go on after shutdown begins. The default is 20s.
	DrainTimeout time.Duration

	// Logger gets failed attempts and outages. The default is [slog.Default].
	Logger *slog.Logger
}

// The causes with which a handler's context is cancelled. They are the same as package waybill's.
var (
	// ErrLeaseLost is a lease that has expired, or whose delivery was cancelled.
	ErrLeaseLost = check.ErrLeaseLost

	// ErrShutdown is the end of a drain.
	ErrShutdown = workloop.ErrShutdown
)

// Work runs handler on the deliveries of a queue until ctx ends, and rides out outages of the server. It then drains: it
// claims no more, and waits for the handlers. Those that outlast the DrainTimeout are cancelled, and their deliveries
// released at no attempt's cost.
//
// It returns nil after a drain, and a [*wire.Problem] if the queue does not exist or the token may not work on it.
func (c *Client) Work(ctx context.Context, queue string, handler Handler, o WorkOptions) error {
	if handler == nil {
		return workloop.Invalid("the handler is nil")
	}
	log := cmp.Or(o.Logger, slog.Default()).With("queue", queue)
	options := workloop.Options{Concurrency: o.Concurrency, MaxBytes: o.MaxBytes, Lease: o.Lease, DrainTimeout: o.DrainTimeout}
	return workloop.Run(ctx, queueBackend{client: c, queue: queue, handler: handler, log: log}, options, log)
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

// Router has a handler for each type of event, or for a pattern such as "pr.*" or "*". Give its Handle to [Client.Work].
type Router map[string]Handler

// Handle calls the handler of the delivery's type, or else of the longest pattern that covers it. Without one the attempt
// fails and is retried, since a newer worker may know the type.
func (r Router) Handle(ctx context.Context, delivery wire.Claimed) error {
	handler := r.find(delivery.Event.Type)
	if handler == nil {
		return fmt.Errorf("no handler for the type %q", delivery.Event.Type)
	}
	return handler(ctx, delivery)
}

func (r Router) find(eventType string) Handler {
	handler := r[eventType]
	for parts := strings.Split(eventType, "."); handler == nil && len(parts) > 0; parts = parts[:len(parts)-1] {
		parts[len(parts)-1] = "*"
		handler = r[strings.Join(parts, ".")]
	}
	return handler
}

var errNoDelivery = errors.New("the context is not that of a handler which Work has called")

// SetResult makes value, as JSON, the result with which a handler's delivery is completed if it returns nil. ctx is the
// handler's. A result that the server refuses, such as one over 64 KiB, makes the delivery a dead letter.
func SetResult(ctx context.Context, value any) error {
	held, ok := ctx.Value(heldKey{}).(*heldDelivery)
	if !ok {
		return errNoDelivery
	}
	result, err := json.Marshal(value)
	if err != nil {
		return Permanent(fmt.Errorf("the result cannot be stored: %w", err))
	}
	held.result.Store(&result)
	return nil
}

// ReportProgress records how far a handler has got, for [Client.GetJob]. ctx is the handler's. The message is cut to
// 1,024 bytes, and a negative number counts as 0. Each call is a request. An outage only loses the report, and is no error.
// If the handler should stop, it returns the cause with which ctx has ended.
func ReportProgress(ctx context.Context, progress wire.JobProgress) error {
	held, ok := ctx.Value(heldKey{}).(*heldDelivery)
	if !ok {
		return errNoDelivery
	}
	limited, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	progress.Done, progress.Total = max(progress.Done, 0), max(progress.Total, 0)
	progress.Message = check.Clean(progress.Message, maxProgressMessage)
	err := withKind(held.client.SetProgress(limited, held.ID, wire.ProgressReport{Token: held.Token, JobProgress: progress}))
	switch {
	case errors.Is(err, ErrLeaseLost):
		held.cancel(err)
	case err != nil && isFatal(err) && !errors.Is(err, check.ErrAlreadyCompleted):
		return err
	}
	return context.Cause(ctx)
}
