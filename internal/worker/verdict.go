package worker

import (
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/pkg/storage"
)

// verdictError is a handler's error that also says what should happen next.
type verdictError struct {
	cause     error
	permanent bool
	retryIn   *time.Duration
	snooze    *time.Duration
}

func (v *verdictError) Error() string { return fmt.Sprint(v.cause) }
func (v *verdictError) Unwrap() error { return v.cause }

// Permanent is waybill.Permanent.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &verdictError{cause: err, permanent: true}
}

// RetryIn is waybill.RetryIn.
func RetryIn(wait time.Duration, err error) error {
	if err == nil {
		return nil
	}
	return &verdictError{cause: err, retryIn: clamp(wait)}
}

// Snooze is waybill.Snooze.
func Snooze(wait time.Duration) error {
	return &verdictError{cause: errors.New("snoozed"), snooze: clamp(wait)}
}

// clamp admits any wait, such as the time until a moment that has just passed.
func clamp(wait time.Duration) *time.Duration {
	return new(min(max(wait, 0), storage.MaxDelay))
}

// interrupted turns the error of a handler that shutdown cancelled into a release, unless it gave a verdict of its own.
func interrupted(err error) error {
	if _, ok := errors.AsType[*verdictError](err); ok {
		return err
	}
	return Snooze(0)
}

func verdictOf(err error) *verdictError {
	if v, ok := errors.AsType[*verdictError](err); ok {
		return v
	}
	return &verdictError{cause: err}
}
