package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/ingest"
)

// The kinds of error, for errors.Is. An error's own text names the cause.
var (
	// ErrInvalid is input that breaks a rule or a limit.
	ErrInvalid = check.ErrInvalid

	// ErrTooLarge is a payload over the limit. It is also an ErrInvalid.
	ErrTooLarge = check.ErrTooLarge

	// ErrBadSignature is a webhook that does not verify.
	ErrBadSignature = ingest.ErrBadSignature

	// ErrBadToken is a token that is no API key's, or that of one which has been revoked or has expired.
	ErrBadToken = errors.New("bad token")

	// ErrForbidden is something that a key's scopes or tenant rule out.
	ErrForbidden = errors.New("forbidden")

	// ErrNotFound is a queue, source, subscription, consumer, schedule, delivery, event, event type or key that does not exist.
	ErrNotFound = errors.New("not found")

	// ErrConflict is a request that the present state rules out, such as a replay of an unfinished delivery.
	ErrConflict = errors.New("conflict")

	// ErrLeaseLost is a lease that has expired or been used, or whose delivery was cancelled. Nothing was changed.
	ErrLeaseLost = check.ErrLeaseLost

	// ErrAlreadyCompleted is a lease with which the delivery was completed. It is also an ErrLeaseLost.
	ErrAlreadyCompleted = check.ErrAlreadyCompleted

	// ErrLocked is something that another transaction or process holds for the moment. A lease is not lost by it.
	ErrLocked = check.ErrLocked

	// ErrRateLimited is a request of a tenant that is over its [TenantLimits.APIRate]. Nothing was changed.
	ErrRateLimited = errors.New("rate limited")

	// ErrUnavailable is a database that is down, read-only or overloaded. Try again: the store recovers by itself.
	ErrUnavailable = check.ErrUnavailable
)

func errorf(kind error, format string, args ...any) error {
	return check.Errorf(kind, format, args...)
}

// classify gives a database's error its kind.
func classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	_, hasKind := errors.AsType[*check.KindError](err)
	if ctx.Err() != nil && !errors.Is(err, ctx.Err()) { // Drivers word the end of a context in many ways.
		err = errorf(ctx.Err(), "%w", err)
		if !hasKind && errors.Is(err, context.DeadlineExceeded) {
			return unavailable(err)
		}
		return err
	}
	switch fault := database.Classify(err); {
	case hasKind || errors.Is(err, context.Canceled):
		return err
	case fault == database.TooLarge:
		return errorf(ErrTooLarge, "the event is larger than MySQL's max_allowed_packet, or Vitess's largest message; "+
			"raise that setting: %w", err)
	case errors.Is(err, context.DeadlineExceeded):
		return unavailable(fmt.Errorf("it did not answer in time; look for a stalled network or a long-held lock: %w", err))
	case fault.Transient():
		return unavailable(err)
	}
	return err
}

func unavailable(err error) error {
	return errorf(ErrUnavailable, "the database is unavailable: %w", err)
}

// isOutage reports whether an error is the whole database's, and not that of a lock which only some callers need.
func isOutage(err error) bool {
	return errors.Is(err, ErrUnavailable) && database.Classify(err) != database.LockTimeout
}
