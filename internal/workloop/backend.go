package workloop

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
)

// These are the store's limits and defaults. A test in internal/worker keeps them equal.
const (
	DefaultLease = 30 * time.Second
	MaxLease     = 24 * time.Hour
	MaxDelay     = 365 * units.Day
	ClaimBytes   = 8 * units.MiB
)

// Backend is the queue or the consumer from which a worker claims tasks, and to which it reports on them. L is how it
// names a lease.
//
// Each method that takes a list returns a result for each item, or else an error for the whole call. A result is nil or
// of one of the kinds in package check, and any other counts as a lost lease. An outcome is sent again after an error
// or a result of the kind check.ErrUnavailable.
type Backend[L any] interface {
	// Claim waits a while for work, and returns early if ctx ends. It returns whatever it has leased, even then.
	Claim(ctx context.Context, room Room) ([]Task[L], error)

	// IsFatal reports whether an error of Claim is one that waiting will not cure.
	IsFatal(err error) bool

	Extend(ctx context.Context, leases []L, d time.Duration) ([]error, error)
	Complete(ctx context.Context, leases []L) ([]error, error)
	Fail(ctx context.Context, leases []L, failures []Failure) ([]error, error)
	Snooze(ctx context.Context, leases []L, delay time.Duration) ([]error, error)
}

// OneByOne makes a backend's call of one that takes a single lease, whose index it passes. An error that concerns only that
// lease or its partition is its result, and any other is the whole call's.
func OneByOne[L any](leases []L, call func(i int) error) ([]error, error) {
	results := make([]error, len(leases))
	for i := range leases {
		err := call(i)
		isResult := errors.Is(err, check.ErrLeaseLost) || errors.Is(err, check.ErrLocked) || errors.Is(err, check.ErrUnavailable)
		if err != nil && !isResult {
			return nil, err
		}
		results[i] = err
	}
	return results, nil
}

// Room is how much a claim may take, and for how long.
type Room struct {
	Tasks int
	Bytes int64
	Lease time.Duration
}

// Task is a delivery, or a consumer's batch, that has been leased.
type Task[L any] struct {
	Lease L

	// Deadline is when the lease ends on this process's clock, unless it is extended.
	Deadline time.Time

	// Bytes is the size of its payload.
	Bytes int64

	// Label names it in the log.
	Label slog.Attr

	// Run calls the handler.
	Run func(context.Context) error
}

// Failure is a failed attempt.
type Failure struct {
	Error     string
	RetryIn   *time.Duration
	Permanent bool
}
