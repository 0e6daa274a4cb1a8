package workloop

import (
	"context"
	"errors"
)

// Describe says in a word what follows from a handler's result, for its span. ctx is the handler's.
func Describe(ctx context.Context, err error) (word string, isFailure bool) {
	switch o := outcomeOf(err, errors.Is(context.Cause(ctx), ErrShutdown)); {
	case o.failure != nil:
		return "failed", true
	case o.snooze != nil:
		return "released", false
	}
	return "completed", false
}
