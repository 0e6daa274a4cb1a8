package sender

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/telemetry/spans"
	"github.com/waybillhq/waybill/pkg/storage"
)

// deliver makes an attempt with the payload that a delivery shares with others.
func (s *Sender) deliver(
	ctx context.Context, a *account, m destination.Message, p *payload, secrets func() ([]string, error),
) destination.Result {
	var err error
	m.Event, err = p.get(ctx, s.upkeep, a)
	switch {
	case ctx.Err() != nil || errors.Is(err, storage.ErrNotFound): // It was cancelled and reaped meanwhile.
		return destination.Result{Outcome: destination.NotSent}
	case errors.Is(err, destination.ErrShortage):
		return destination.Result{Outcome: destination.Starved, Error: err.Error()}
	case err != nil:
		return destination.Result{Outcome: destination.Unsendable, Error: err.Error()}
	}
	if p.key.wrapped != "" {
		m.Target = shaped(m.Target, nil)
	}
	return spans.Send(ctx, s.upkeep.Tracer(), m, func(m destination.Message) destination.Result {
		return s.attempt(ctx, a, m, secrets)
	})
}

// attempt sends one message to its destination, within the target's timeout.
func (s *Sender) attempt(
	ctx context.Context, a *account, m destination.Message, secrets func() ([]string, error),
) destination.Result {
	target := m.Target
	resolved, err := secrets()
	to := s.destinationOf(target.URL)
	slack := time.Until(m.Deadline) - recordTime - target.Timeout
	switch {
	case ctx.Err() != nil:
		return destination.Result{Outcome: destination.NotSent}
	case err != nil:
		return destination.Result{Outcome: destination.Unsendable, Error: err.Error()}
	case to == nil:
		reason := fmt.Sprintf("this version cannot send to a url of the scheme %.20q, or has not imported its driver",
			endpoint.Scheme(target.URL))
		return destination.Result{Outcome: destination.Unsendable, Error: reason}
	case slack < 0:
		// The attempt must be over while its lease lasts, or another process could be making the same one.
		return destination.Result{Outcome: destination.NotSent}
	}

	bounded, cancel := context.WithCancel(ctx)
	share := &loan{
		account: a, buffers: s.buffers, patience: min(slack, grace/2),
		timeout: time.AfterFunc(target.Timeout, cancel), endsAt: time.Now().Add(target.Timeout),
	}
	defer share.end()
	defer cancel()
	m.Secrets, m.Share = resolved, share
	m, unsent := shape(bounded, share, m)
	if unsent != nil {
		return *unsent
	}
	result := to.Send(bounded, m)
	if result.Outcome == destination.Unanswered && ctx.Err() != nil {
		return destination.Result{Outcome: destination.NotSent} // The shutdown cut it off.
	}
	if result.Outcome == destination.Unanswered && bounded.Err() != nil {
		result.Error = "no answer within the timeout of " + units.Duration(target.Timeout).String()
	}
	result.RetryAfter = min(result.RetryAfter, s.options.MaxRetryAfter)
	return result
}

// destinationOf returns nil for a scheme that this program cannot send to.
func (s *Sender) destinationOf(url string) destination.Destination {
	switch scheme := endpoint.Scheme(url); {
	case scheme == "http" || scheme == "https":
		return s.webhooks
	case endpoint.IsBroker(url):
		return s.brokers
	}
	return nil
}

// recordOf returns what the attempt log keeps of a result. It has no outcome if the attempt does not count.
func recordOf(result destination.Result) storage.Attempt {
	record := storage.Attempt{
		Error: result.Error, Status: result.Status, Duration: result.Duration, Response: result.Response,
	}
	switch {
	case result.Outcome == destination.Delivered:
		record.Outcome = storage.AttemptSucceeded
	case result.Outcome == destination.Filtered:
		record.Outcome = storage.AttemptFiltered
	case result.Outcome.Attempted() || result.Outcome == destination.FilterFailed:
		record.Outcome = storage.AttemptFailed
	}
	return record
}
