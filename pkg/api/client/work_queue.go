package client

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// resultsAtOnce is how many deliveries with a result are completed at a time. Each takes a request of its own.
const resultsAtOnce = 8

// heldDelivery is a lease, with what its handler has left for the completion. The handler's context has it under heldKey.
type heldDelivery struct {
	wire.Lease
	client *Client
	result atomic.Pointer[[]byte]

	// cancel ends the handler's context, for a report that learns before the heartbeat does that the lease is lost.
	cancel context.CancelCauseFunc
}

type heldKey struct{}

// queueBackend makes a task of each delivery.
type queueBackend struct {
	client  *Client
	queue   string
	handler Handler
	log     *slog.Logger
}

func (b queueBackend) Claim(ctx context.Context, room workloop.Room) ([]workloop.Task[*heldDelivery], error) {
	claim, err := claimToTheEnd(ctx, b.client.Claim, b.queue, room)
	deadline := time.Now().Add(room.Lease)
	return slicex.Map(claim.Deliveries, func(delivery wire.Claimed) workloop.Task[*heldDelivery] {
		held := &heldDelivery{Lease: wire.Lease{ID: delivery.ID, Token: delivery.Token}, client: b.client}
		return workloop.Task[*heldDelivery]{
			Lease: held, Deadline: deadline, Bytes: int64(len(delivery.Event.PayloadBase64)),
			Label: slog.String("delivery", delivery.ID),
			Run: func(ctx context.Context) error {
				ctx, held.cancel = context.WithCancelCause(ctx)
				defer held.cancel(nil)
				delivery.Event = withJSON(delivery.Event)
				return b.handler(context.WithValue(tracing.Of(delivery.Event.Metadata).Into(ctx), heldKey{}, held), delivery)
			},
		}
	}), err
}

func (b queueBackend) IsFatal(err error) bool {
	return isFatal(err)
}

func (b queueBackend) Extend(ctx context.Context, held []*heldDelivery, d time.Duration) ([]error, error) {
	body := wire.BatchExtension{Deliveries: leasesOf(held), Lease: new(wire.Duration(d))}
	return inBatch(ctx, b.client.ExtendMany, body, len(held))
}

func (b queueBackend) Fail(ctx context.Context, held []*heldDelivery, failures []workloop.Failure) ([]error, error) {
	reports := make([]wire.BatchFailure, len(held))
	for i, h := range held {
		f := failureOf(h.Token, failures[i])
		reports[i] = wire.BatchFailure{ID: h.ID, Token: f.Token, Error: f.Error, RetryIn: f.RetryIn, Permanent: f.Permanent}
	}
	return inBatch(ctx, b.client.FailMany, wire.Batch[wire.BatchFailure]{Deliveries: reports}, len(held))
}

func (b queueBackend) Snooze(ctx context.Context, held []*heldDelivery, delay time.Duration) ([]error, error) {
	body := wire.BatchRelease{Deliveries: leasesOf(held), Delay: wire.Duration(delay)}
	return inBatch(ctx, b.client.ReleaseMany, body, len(held))
}

// Complete may be called again for deliveries that it has completed, which then are ErrAlreadyCompleted.
func (b queueBackend) Complete(ctx context.Context, held []*heldDelivery) ([]error, error) {
	results := make([]error, len(held))
	var plain []int
	var requests errgroup.Group
	requests.SetLimit(resultsAtOnce)
	for i, h := range held {
		if result := h.result.Load(); result == nil {
			plain = append(plain, i)
		} else {
			requests.Go(func() error {
				results[i] = b.completeWith(ctx, h.Lease, *result)
				if errors.Is(results[i], check.ErrUnavailable) {
					return results[i]
				}
				return nil
			})
		}
	}
	if len(plain) > 0 {
		requests.Go(func() error {
			leases := slicex.Map(plain, func(i int) wire.Lease { return held[i].Lease })
			answers, err := inBatch(ctx, b.client.CompleteMany, wire.Batch[wire.Lease]{Deliveries: leases}, len(leases))
			for n, answer := range answers {
				results[plain[n]] = answer
			}
			return err
		})
	}
	return results, requests.Wait()
}

// completeWith makes a dead letter if the result is refused, since another attempt would end in the same way.
func (b queueBackend) completeWith(ctx context.Context, lease wire.Lease, result []byte) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	err := b.client.Complete(ctx, lease.ID, wire.Token{Token: lease.Token, Result: result})
	switch codeOf(err) {
	case wire.CodeTooLarge, wire.CodeInvalid, wire.CodeMalformed, wire.CodeConflict:
		reason := "the result cannot be stored: " + err.Error()
		b.log.WarnContext(ctx, "attempt failed", "delivery", lease.ID, "error", reason)
		err = b.client.Fail(ctx, lease.ID, wire.Failure{Token: lease.Token, Error: reason, Permanent: true})
	}
	return withKind(err)
}

func leasesOf(held []*heldDelivery) []wire.Lease {
	return slicex.Map(held, func(h *heldDelivery) wire.Lease { return h.Lease })
}

// inBatch makes a request about so many leases, and returns the error of each.
func inBatch[Body any](
	ctx context.Context, send func(context.Context, Body) (wire.Results, error), body Body, leases int,
) ([]error, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	answer, err := send(ctx, body)
	if err == nil && len(answer.Results) != leases {
		err = errors.New("the answer lacks a result for each lease; check that it is Waybill's address")
	}
	if err != nil {
		return nil, withKind(err)
	}
	return slicex.Map(answer.Results, func(r wire.Result) error {
		if r.Code == "" {
			return nil
		}
		return withKind(&wire.Problem{Status: r.Status, Code: r.Code, Detail: r.Detail})
	}), nil
}
