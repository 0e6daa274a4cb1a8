// Package testclock lets package waybilltest move a client's time. It goes by context, so that no public option can
// take a real deployment off its database's clock.
package testclock

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock is how far one client is ahead of its database.
type Clock struct {
	ahead atomic.Int64

	// CatchUp is set by the client. It does at once the background work that has become due.
	CatchUp func(context.Context) error
}

// Advance moves it on.
func (c *Clock) Advance(d time.Duration) {
	c.ahead.Add(int64(d))
}

// Ahead returns how far it has been moved. A nil clock never has.
func (c *Clock) Ahead() time.Duration {
	if c == nil {
		return 0
	}
	return time.Duration(c.ahead.Load())
}

type key struct{}

// With returns a context in which waybill.Open makes a client that follows the clock.
func With(ctx context.Context, clock *Clock) context.Context {
	return context.WithValue(ctx, key{}, clock)
}

// In returns the clock that was given to With, or nil.
func In(ctx context.Context) *Clock {
	clock, _ := ctx.Value(key{}).(*Clock)
	return clock
}
