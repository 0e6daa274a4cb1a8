package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/spans"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addClaimRoutes() {
	route(s, forWork, "POST /v1/queues/{queue}/claim", "claim", "Lease the next pending deliveries", s.claim)

	action(s, forWork, "POST /v1/deliveries/{id}/complete", "complete", "Record that a delivery is done", complete)
	action(s, forWork, "POST /v1/deliveries/{id}/extend", "extend", "Extend a lease", extend)
	action(s, forWork, "POST /v1/deliveries/{id}/fail", "fail", "Record a failed attempt", fail)
	action(s, forWork, "POST /v1/deliveries/{id}/release", "release",
		"Give a delivery back without using up an attempt", release)

	route(s, forWork, "POST /v1/deliveries/complete", "complete-many", "Complete up to 1000 deliveries", completeMany)
	route(s, forWork, "POST /v1/deliveries/extend", "extend-many", "Extend up to 1000 leases", extendMany)
	route(s, forWork, "POST /v1/deliveries/fail", "fail-many", "Record up to 1000 failed attempts", failMany)
	route(s, forWork, "POST /v1/deliveries/release", "release-many", "Give up to 1000 deliveries back", releaseMany)
}

func (s *server) claim(ctx context.Context, in *queueRequest[*wire.ClaimOptions]) (streamed[wire.Claim], error) {
	body := orZero(in.Body)
	claimed, err := runClaim(ctx, s, storeIn(ctx).Claim, in.Queue, body, 1)
	spans.Claimed(ctx, s.tracer, in.Queue, claimed)
	deliveries := jsonx.List(claimed, func(c storage.Claimed, w io.Writer) error {
		head := wire.Claimed{
			ID: c.Lease.DeliveryID.String(), Token: c.Lease.Token, Attempt: c.Attempt,
			LeaseExpiresAt: c.Deadline.UTC().Truncate(time.Microsecond),
		}
		return jsonx.WriteWith(w, head, "event", eventWriter(c.Event, body.Format))
	})
	return streamed[wire.Claim]{withMember(struct{}{}, "deliveries", deliveries)}, err
}

// runClaim claims from the queue or the consumer of that name. If the server begins to drain, the claim stops waiting
// and finds nothing.
func runClaim[T any](
	ctx context.Context, s *server, claim func(context.Context, string, storage.ClaimOptions) (T, error),
	name string, body wire.ClaimOptions, defaultMax int,
) (claimed T, _ error) {
	options := storage.ClaimOptions{
		Max:      *cmp.Or(body.Max, &defaultMax),
		MaxBytes: min(s.options.ClaimBytes, cmp.Or(body.MaxBytes, s.options.ClaimBytes)),
		Lease:    leaseOrDefault(body.Lease),
		Wait:     time.Duration(body.Wait),
	}
	if options.Lease == 0 {
		return claimed, invalid("the lease is 0s; leave it out to get the default")
	}
	ctx, cancel := s.untilDraining(ctx)
	defer cancel()
	admission := s.claimAdmission
	if options.Wait > 0 {
		admission = s.waitAdmission
	}
	claimed, err := admit(admission, partyIn(ctx), func() (T, error) { return claim(ctx, name, options) })
	if errors.Is(context.Cause(ctx), errDraining) {
		return claimed, nil
	}
	return claimed, err
}

var errDraining = newProblem(wire.CodeShuttingDown, "the server is shutting down")

// untilDraining returns a context that ends with errDraining when the server begins to shut down.
func (s *server) untilDraining(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-s.options.Draining:
			cancel(errDraining)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func leaseOrDefault(lease *wire.Duration) time.Duration {
	if lease == nil {
		return storage.DefaultLease
	}
	return time.Duration(*lease)
}

// pathLease returns the lease on the delivery that a path names.
func pathLease(id, token string) (storage.Lease, error) {
	deliveryID, err := parsePathID(id, storage.ParseDeliveryID)
	return storage.Lease{DeliveryID: deliveryID, Token: token}, err
}

func complete(ctx context.Context, in *idRequest[wire.Token]) error {
	lease, err := pathLease(in.ID, in.Body.Token)
	if err != nil {
		return err
	}
	return storeIn(ctx).CompleteWith(ctx, lease, in.Body.Result)
}

func extend(ctx context.Context, in *idRequest[wire.Extension]) error {
	lease, err := pathLease(in.ID, in.Body.Token)
	if err != nil {
		return err
	}
	return storeIn(ctx).Extend(ctx, lease, leaseOrDefault(in.Body.Lease))
}

func fail(ctx context.Context, in *idRequest[wire.Failure]) error {
	lease, err := pathLease(in.ID, in.Body.Token)
	if err != nil {
		return err
	}
	return storeIn(ctx).Fail(ctx, storage.Failure{
		Lease: lease, Error: in.Body.Error, RetryIn: (*time.Duration)(in.Body.RetryIn), Permanent: in.Body.Permanent,
	})
}

func release(ctx context.Context, in *idRequest[wire.Release]) error {
	lease, err := pathLease(in.ID, in.Body.Token)
	if err != nil {
		return err
	}
	return storeIn(ctx).Snooze(ctx, lease, time.Duration(in.Body.Delay))
}

// batchLease turns a malformed id into 0, which no delivery has. That item is then not found, and the others go on.
func batchLease(lease wire.Lease) storage.Lease {
	id, _ := storage.ParseDeliveryID(lease.ID)
	return storage.Lease{DeliveryID: id, Token: lease.Token}
}

func completeMany(ctx context.Context, in *request[wire.Batch[wire.Lease]]) (wire.Results, error) {
	errs, err := storeIn(ctx).CompleteMany(ctx, slicex.Map(in.Body.Deliveries, batchLease))
	return resultsOf(in.Body.Deliveries, errs), err
}

func extendMany(ctx context.Context, in *request[wire.BatchExtension]) (wire.Results, error) {
	errs, err := storeIn(ctx).ExtendMany(ctx, slicex.Map(in.Body.Deliveries, batchLease), leaseOrDefault(in.Body.Lease))
	return resultsOf(in.Body.Deliveries, errs), err
}

func failMany(ctx context.Context, in *request[wire.Batch[wire.BatchFailure]]) (wire.Results, error) {
	leases, failures := make([]wire.Lease, len(in.Body.Deliveries)), make([]storage.Failure, len(in.Body.Deliveries))
	for i, f := range in.Body.Deliveries {
		leases[i] = wire.Lease{ID: f.ID, Token: f.Token}
		failures[i] = storage.Failure{
			Lease: batchLease(leases[i]), Error: f.Error, RetryIn: (*time.Duration)(f.RetryIn), Permanent: f.Permanent,
		}
	}
	errs, err := storeIn(ctx).FailMany(ctx, failures)
	return resultsOf(leases, errs), err
}

func releaseMany(ctx context.Context, in *request[wire.BatchRelease]) (wire.Results, error) {
	errs, err := storeIn(ctx).SnoozeMany(ctx, slicex.Map(in.Body.Deliveries, batchLease), time.Duration(in.Body.Delay))
	return resultsOf(in.Body.Deliveries, errs), err
}

func resultsOf(leases []wire.Lease, errs []error) wire.Results {
	results := make([]wire.Result, len(errs))
	for i, err := range errs {
		results[i] = wire.Result{ID: check.Clean(leases[i].ID, maxLocation), Status: http.StatusNoContent}
		if err != nil {
			results[i].Status, results[i].Code, results[i].Detail = StatusOf(err), codeOf(err), err.Error()
		}
	}
	return wire.Results{Results: results}
}
