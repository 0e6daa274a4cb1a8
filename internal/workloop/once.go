package workloop

import (
	"context"
	"errors"

	"github.com/waybillhq/waybill/internal/base/check"
)

// RunOnce runs a task on the caller's goroutine, with no heartbeat, and records its outcome as [Run] would. It returns
// the handler's error, and then any error of the recording. A panic is not caught.
func RunOnce[L any](ctx context.Context, backend Backend[L], task Task[L]) (handlerErr, err error) {
	handlerErr = task.Run(ctx)
	var results []error
	switch o, leases := outcomeOf(handlerErr, false), []L{task.Lease}; {
	case o.failure != nil:
		results, err = backend.Fail(ctx, leases, []Failure{*o.failure})
	case o.snooze != nil:
		results, err = backend.Snooze(ctx, leases, *o.snooze)
	default:
		results, err = backend.Complete(ctx, leases)
	}
	if err == nil && !errors.Is(results[0], check.ErrAlreadyCompleted) {
		err = results[0]
	}
	return handlerErr, err
}
