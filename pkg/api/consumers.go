package api

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/telemetry/spans"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// defaultBatch is the default of max in a claim of events.
const defaultBatch = 100

func (s *server) addConsumerRoutes() {
	route(s, forWork, "PUT /v1/consumers/{name}", "put-consumer",
		"Register a consumer, or change its options", putConsumer)
	route(s, forRead, "GET /v1/consumers", "list-consumers",
		"List consumers with their lag", list((*storage.Store).ListConsumers, consumerOf))
	route(s, forRead, "GET /v1/consumers/{name}", "get-consumer",
		"Get a consumer with its lag", one[namePath]((*storage.Store).GetConsumer, consumerOf))
	action(s, forAdmin, "DELETE /v1/consumers/{name}", "delete-consumer",
		"Unregister a consumer", removal[namePath]((*storage.Store).DeleteConsumer))
	route(s, forAdmin, "POST /v1/consumers/{name}/seek", "seek", "Put the cursor at a position or a time", seek)

	route(s, forWork, "POST /v1/consumers/{name}/claim", "claim-events",
		"Lease a consumer, and get its next events", s.claimEvents)
	action(s, forWork, "POST /v1/consumers/{name}/ack", "ack", "Move the cursor, and end the lease", ack)
	action(s, forWork, "POST /v1/consumers/{name}/extend", "extend-events",
		"Extend the lease on a consumer", extendEvents)
	action(s, forWork, "POST /v1/consumers/{name}/fail", "fail-events", "Report that the events failed", failEvents)
	action(s, forWork, "POST /v1/consumers/{name}/release", "release-events",
		"End the lease without using up an attempt", releaseEvents)
}

func putConsumer(ctx context.Context, in *nameRequest[*wire.ConsumerOptions]) (wire.Consumer, error) {
	consumer, err := storeIn(ctx).PutConsumer(ctx, in.Name, ToConsumerOptions(orZero(in.Body)))
	return consumerOf(consumer), err
}

func seek(ctx context.Context, in *nameRequest[wire.Seek]) (wire.Consumer, error) {
	byPosition, byTime := in.Body.Position != nil, !in.Body.Time.IsZero()
	if byPosition == byTime {
		return wire.Consumer{}, invalid("give either a position or a time")
	}
	if byPosition {
		consumer, err := storeIn(ctx).Seek(ctx, in.Name, *in.Body.Position)
		return consumerOf(consumer), err
	}
	consumer, err := storeIn(ctx).SeekTime(ctx, in.Name, in.Body.Time)
	return consumerOf(consumer), err
}

func consumerOf(consumer storage.Consumer) wire.Consumer {
	body := byName[wire.Consumer](consumer)
	body.Queue, body.LagSeconds = consumer.Name, consumer.Lag.Seconds()
	body.EventTypes = append([]string{}, body.EventTypes...) // It is never null.
	return body
}

func (s *server) claimEvents(
	ctx context.Context, in *nameRequest[*wire.ClaimOptions],
) (streamed[wire.EventBatch], error) {
	body := orZero(in.Body)
	batch, err := runClaim(ctx, s, storeIn(ctx).ClaimEvents, in.Name, body, defaultBatch)
	spans.ClaimedBatch(ctx, s.tracer, in.Name, batch)
	head := wire.EventBatch{
		Token: batch.Lease.Token, LeaseExpiresAt: batch.Deadline.UTC().Truncate(time.Microsecond),
		Attempt: batch.Attempt, Redrive: batch.Redrive, Missed: batch.Missed,
	}
	return streamed[wire.EventBatch]{withMember(head, "events", eventsWriter(batch.Events, body.Format))}, err
}

func ack(ctx context.Context, in *nameRequest[wire.Ack]) error {
	lease := storage.ConsumerLease{Consumer: in.Name, Token: in.Body.Token}
	return storeIn(ctx).Ack(ctx, lease, storage.AckOptions{Position: in.Body.Position, KeepLease: in.Body.KeepLease})
}

func extendEvents(ctx context.Context, in *nameRequest[wire.Extension]) error {
	lease := storage.ConsumerLease{Consumer: in.Name, Token: in.Body.Token}
	return storeIn(ctx).ExtendEvents(ctx, lease, leaseOrDefault(in.Body.Lease))
}

func failEvents(ctx context.Context, in *nameRequest[wire.Failure]) error {
	return storeIn(ctx).FailEvents(ctx, storage.BatchFailure{
		Lease: storage.ConsumerLease{Consumer: in.Name, Token: in.Body.Token},
		Error: in.Body.Error, RetryIn: (*time.Duration)(in.Body.RetryIn), Permanent: in.Body.Permanent,
	})
}

func releaseEvents(ctx context.Context, in *nameRequest[wire.Release]) error {
	lease := storage.ConsumerLease{Consumer: in.Name, Token: in.Body.Token}
	return storeIn(ctx).ReleaseEvents(ctx, lease, time.Duration(in.Body.Delay))
}
