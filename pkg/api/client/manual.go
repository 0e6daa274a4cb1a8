package client

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

// These calls do not follow from their routes. The others are in generated.go, which leaves out any that is here.

// Emit commits one event to the outbox.
func (c *Client) Emit(ctx context.Context, event wire.NewEvent) (wire.Emitted, error) {
	return call[wire.Emitted](ctx, c, to("POST /v1/events").with(event))
}

// EmitBatch commits up to 1,000 events, all or none.
// On a sharded keyspace, that holds within each partition.
func (c *Client) EmitBatch(ctx context.Context, events []wire.NewEvent) (wire.Emitted, error) {
	return call[wire.Emitted](ctx, c, to("POST /v1/events").with(append([]wire.NewEvent{}, events...)))
}

// Receive posts a webhook to a source as its provider would: with the given headers, and without the client's token.
// The replies that Slack needs are not receipts, so it does not suit a Slack source.
func (c *Client) Receive(ctx context.Context, source string, header http.Header, body []byte) (wire.Receipt, error) {
	r := at("POST /in/{}", source)
	r.header, r.body = http.Header{}, body
	maps.Copy(r.header, header)
	return call[wire.Receipt](ctx, c, r)
}

// CreateSubscription subscribes to outbox events. A repeat with the same tenant, name and options returns the one that
// exists, without its secret.
func (c *Client) CreateSubscription(
	ctx context.Context, options wire.SubscriptionOptions,
) (subscription wire.Subscription, created bool, _ error) {
	status, err := c.fetch(ctx, to("POST /v1/subscriptions").with(options), &subscription)
	return subscription, status == http.StatusCreated, err
}

// DescribeWebhooks returns the catalogue of event types as an OpenAPI 3.1 document.
func (c *Client) DescribeWebhooks(ctx context.Context, query wire.WebhooksQuery) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, to("GET /v1/catalogue/openapi").where(query))
}

// Enqueue adds one job to a queue.
func (c *Client) Enqueue(ctx context.Context, queue string, job wire.NewJob) (wire.Enqueued, error) {
	return call[wire.Enqueued](ctx, c, at("POST /v1/queues/{}/jobs", queue).with(job))
}

// EnqueueBatch adds up to 1,000 jobs in order, all or none.
// In a spread queue of a sharded keyspace, that holds within each partition.
func (c *Client) EnqueueBatch(ctx context.Context, queue string, jobs []wire.NewJob) (wire.EnqueuedBatch, error) {
	return call[wire.EnqueuedBatch](ctx, c, at("POST /v1/queues/{}/jobs", queue).with(append([]wire.NewJob{}, jobs...)))
}
