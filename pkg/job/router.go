package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
)

// ErrTimeout is the cause with which a handler's context ends at its type's Timeout.
var ErrTimeout = errors.New("the job has timed out")

// Middleware wraps every handler of a router, as for logging or metrics. It can change the context and the error.
type Middleware func(next waybill.Handler) waybill.Handler

// Router sends each job to the handler of its type. Give it all its handlers, and then pass its Run method to
// [waybill.Client.Work], for as many queues as you like.
type Router struct {
	client *waybill.Client
	routes map[string]route
	chain  waybill.Handler
}

type route struct {
	handler waybill.Handler
	timeout time.Duration
}

// NewRouter returns one with no handlers. The first middleware is the outermost.
func NewRouter(client *waybill.Client, middleware ...Middleware) *Router {
	r := &Router{client: client, routes: map[string]route{}}
	r.chain = r.dispatch
	for _, wrap := range slices.Backward(middleware) {
		r.chain = wrap(r.chain)
	}
	return r
}

func (r *Router) add(name string, timeout time.Duration, handler waybill.Handler) {
	_, isTaken := r.routes[name]
	switch {
	case name == "":
		panic("job: a type has no Name")
	case isTaken:
		panic(fmt.Sprintf("job: the type %q has two handlers", name))
	case timeout < 0:
		panic(fmt.Sprintf("job: the type %q has a negative Timeout", name))
	}
	r.routes[name] = route{handler, timeout}
}

// Run is a [waybill.Handler]. A job of a type that has no handler fails its attempt, and is retried as any other, since a
// newer process may know the type.
func (r *Router) Run(ctx context.Context, claimed waybill.Claimed) error {
	var result json.RawMessage
	if err := r.chain(context.WithValue(ctx, resultKey{}, &result), claimed); err != nil || result == nil {
		return err
	}
	return r.complete(ctx, claimed.Lease, result)
}

// resultKey carries a handler's result out past the middleware, which may still fail the attempt.
type resultKey struct{}

func keepResult(ctx context.Context, result json.RawMessage) {
	if kept, ok := ctx.Value(resultKey{}).(*json.RawMessage); ok {
		*kept = result
	}
}

// complete rides out an outage for as long as the lease lasts, since the work has been done.
func (r *Router) complete(ctx context.Context, lease waybill.Lease, result json.RawMessage) error {
	for backoff := (pause.Backoff{First: 100 * time.Millisecond, Longest: 2 * time.Second}); ; {
		err := r.client.CompleteWith(context.WithoutCancel(ctx), lease, result)
		switch {
		case errors.Is(err, waybill.ErrAlreadyCompleted):
			return nil
		case errors.Is(err, waybill.ErrInvalid):
			return waybill.Permanent(err)
		case !errors.Is(err, waybill.ErrUnavailable) || !backoff.Wait(ctx):
			return err
		}
	}
}

func (r *Router) dispatch(ctx context.Context, claimed waybill.Claimed) error {
	to, found := r.find(claimed.Event.Type)
	if !found {
		return fmt.Errorf("this worker has no handler for the type %q", claimed.Event.Type)
	}
	if to.timeout == 0 {
		return to.handler(ctx, claimed)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, to.timeout, ErrTimeout)
	defer cancel()
	err := to.handler(ctx, claimed)
	if err != nil && errors.Is(context.Cause(ctx), ErrTimeout) && !errors.Is(err, ErrTimeout) {
		return fmt.Errorf("%w after %s: %w", ErrTimeout, to.timeout, err)
	}
	return err
}

// find prefers the type's own name, and then the longest pattern that covers it.
func (r *Router) find(jobType string) (route, bool) {
	if to, found := r.routes[jobType]; found {
		return to, true
	}
	for end := len(jobType); end >= 0; {
		end = strings.LastIndex(jobType[:end], ".")
		if to, found := r.routes[jobType[:end+1]+"*"]; found {
			return to, true
		}
	}
	return route{}, false
}

func isPattern(name string) bool {
	return name == "*" || strings.HasSuffix(name, ".*")
}
