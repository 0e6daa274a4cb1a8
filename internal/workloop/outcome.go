package workloop

import (
	"errors"
	"fmt"
	"time"
)

// outcome is what is to be recorded for a job. The zero value completes it.
type outcome struct {
	failure *Failure
	snooze  *time.Duration
}

// released gives a delivery back at once, and does not count the attempt.
var released = outcome{snooze: new(time.Duration(0))}

// outcomeError is a handler's error that also says what should happen next.
type outcomeError struct {
	cause     error
	permanent bool
	retryIn   *time.Duration
	snooze    *time.Duration
}

func (e *outcomeError) Error() string { return fmt.Sprint(e.cause) }
func (e *outcomeError) Unwrap() error { return e.cause }

// Permanent is waybill.Permanent.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &outcomeError{cause: err, permanent: true}
}

// RetryIn is waybill.RetryIn.
func RetryIn(wait time.Duration, err error) error {
	if err == nil {
		return nil
	}
	return &outcomeError{cause: err, retryIn: clamp(wait)}
}

// Snooze is waybill.Snooze.
func Snooze(wait time.Duration) error {
	return &outcomeError{cause: errors.New("snoozed"), snooze: clamp(wait)}
}

// clamp brings a wait into range, so that the time until a moment that has just passed is not an error.
func clamp(wait time.Duration) *time.Duration {
	return new(min(max(wait, 0), MaxDelay))
}

// outcomeOf interprets a handler's result. It calls the error's methods, so it must run where a panic is caught.
func outcomeOf(err error, interrupted bool) outcome {
	chosen, hasChosen := errors.AsType[*outcomeError](err)
	switch {
	case err == nil:
		return outcome{}
	case !hasChosen && interrupted:
		return released
	case !hasChosen:
		return failed(err.Error())
	case chosen.snooze != nil:
		return outcome{snooze: chosen.snooze}
	}
	return outcome{failure: &Failure{Error: err.Error(), RetryIn: chosen.retryIn, Permanent: chosen.permanent}}
}

func failed(text string) outcome {
	return outcome{failure: &Failure{Error: text}}
}
