package sender

import (
	"context"
	"errors"
	"maps"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// freeBody is the largest that an attempt makes for itself without asking its tenant's share.
	freeBody = 32 * units.KiB

	maxShapeError = units.KiB
)

// shape applies a target's filter, transformation and format. If the message is not to be sent, it returns the result.
func shape(ctx context.Context, share *loan, m destination.Message) (destination.Message, *destination.Result) {
	if !m.Target.Evaluates(m.Claimed) && !m.Target.Wraps() {
		return m, nil
	}
	var event storage.Event
	var headers map[string]string
	var result *destination.Result
	work := func() {
		switch taken, err := m.Target.Takes(m.Claimed); {
		case err != nil:
			result = resultOf(destination.FilterFailed, err)
		case !taken:
			result = &destination.Result{Outcome: destination.Filtered}
		default:
			if event, headers, err = m.Target.Shape(m.Event); err != nil {
				result = resultOf(destination.Refused, err)
			}
		}
	}
	err := share.evaluate(ctx, work)

	// A large body must not be kept while it waits for its memory, so it may have to be made twice.
	isOwn := m.Target.Wraps() || m.Target.Transform.Body != ""
	if size := int64(len(event.Payload)); err == nil && isOwn && size > freeBody && !share.tryToKeep(size) {
		event = storage.Event{}
		if err = share.keep(ctx, size); err == nil {
			err = share.evaluate(ctx, work)
		}
	}
	if errors.Is(err, destination.ErrShortage) {
		return m, resultOf(destination.Starved, err)
	}
	m.Event, m.Target = event, shaped(m.Target, headers)
	return m, result
}

func resultOf(outcome destination.Outcome, err error) *destination.Result {
	return &destination.Result{Outcome: outcome, Error: check.Clean(err.Error(), maxShapeError)}
}

// shaped returns the target of a message whose body is final, with more headers.
func shaped(target *storage.Target, headers map[string]string) *storage.Target {
	final := *target
	if final.Wraps() {
		final.Format = storage.FormatRaw
	}
	if len(headers) > 0 {
		final.Headers = maps.Clone(headers)
		maps.Copy(final.Headers, target.Headers)
	}
	return &final
}
