// Code generated from the routes of pkg/api by make generate. DO NOT EDIT.

package client

import (
	"context"
	"io"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

// Health calls GET /healthz to check that the process is alive.
func (c *Client) Health(ctx context.Context) (wire.Status, error) {
	return call[wire.Status](ctx, c, to("GET /healthz"))
}

// Metrics calls GET /metrics to get the metrics, for Prometheus.
//
// It needs the scope read or inspect or admin. The caller closes the result.
func (c *Client) Metrics(ctx context.Context) (io.ReadCloser, error) {
	return c.download(ctx, to("GET /metrics"))
}

// Readiness calls GET /readyz to check that a webhook can be stored.
func (c *Client) Readiness(ctx context.Context) (wire.Status, error) {
	return call[wire.Status](ctx, c, to("GET /readyz"))
}

// Activity calls GET /v1/activity to get the numbers behind the console's charts.
//
// It needs the scope read or inspect or admin. The span is one of 15m, 3h, 24h, or empty for 15m.
func (c *Client) Activity(ctx context.Context, span string) (wire.Activity, error) {
	return call[wire.Activity](ctx, c, to("GET /v1/activity").param("span", span))
}

// ListAudit calls GET /v1/audit to list administrative changes and logins, newest first.
//
// It needs the scope admin.
func (c *Client) ListAudit(ctx context.Context, query wire.AuditQuery) (wire.Page[wire.AuditEntry], error) {
	return call[wire.Page[wire.AuditEntry]](ctx, c, to("GET /v1/audit").where(query))
}

// ListConcerns calls GET /v1/concerns to list what needs attention, the worst first.
//
// It needs the scope read or inspect or subscriptions or admin.
func (c *Client) ListConcerns(ctx context.Context, query wire.ConcernQuery) (wire.Page[wire.Concern], error) {
	return call[wire.Page[wire.Concern]](ctx, c, to("GET /v1/concerns").where(query))
}

// ListConsumers calls GET /v1/consumers to list consumers with their lag.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListConsumers(ctx context.Context, query wire.Paging) (wire.Page[wire.Consumer], error) {
	return call[wire.Page[wire.Consumer]](ctx, c, to("GET /v1/consumers").where(query))
}

// DeleteConsumer calls DELETE /v1/consumers/{name} to unregister a consumer.
//
// It needs the scope admin.
func (c *Client) DeleteConsumer(ctx context.Context, name string) error {
	return c.do(ctx, at("DELETE /v1/consumers/{}", name))
}

// GetConsumer calls GET /v1/consumers/{name} to get a consumer with its lag.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetConsumer(ctx context.Context, name string) (wire.Consumer, error) {
	return call[wire.Consumer](ctx, c, at("GET /v1/consumers/{}", name))
}

// PutConsumer calls PUT /v1/consumers/{name} to register a consumer, or change its options.
//
// It needs the scope work or admin.
func (c *Client) PutConsumer(ctx context.Context, name string, body wire.ConsumerOptions) (wire.Consumer, error) {
	return call[wire.Consumer](ctx, c, at("PUT /v1/consumers/{}", name).with(body))
}

// Ack calls POST /v1/consumers/{name}/ack to move the cursor, and end the lease.
//
// It needs the scope work or admin.
func (c *Client) Ack(ctx context.Context, name string, body wire.Ack) error {
	return c.do(ctx, at("POST /v1/consumers/{}/ack", name).with(body))
}

// ClaimEvents calls POST /v1/consumers/{name}/claim to lease a consumer, and get its next events.
//
// It needs the scope work or admin.
func (c *Client) ClaimEvents(ctx context.Context, name string, body wire.ClaimOptions) (wire.EventBatch, error) {
	return call[wire.EventBatch](ctx, c, at("POST /v1/consumers/{}/claim", name).with(body))
}

// ExtendEvents calls POST /v1/consumers/{name}/extend to extend the lease on a consumer.
//
// It needs the scope work or admin.
func (c *Client) ExtendEvents(ctx context.Context, name string, body wire.Extension) error {
	return c.do(ctx, at("POST /v1/consumers/{}/extend", name).with(body))
}

// FailEvents calls POST /v1/consumers/{name}/fail to report that the events failed.
//
// It needs the scope work or admin.
func (c *Client) FailEvents(ctx context.Context, name string, body wire.Failure) error {
	return c.do(ctx, at("POST /v1/consumers/{}/fail", name).with(body))
}

// ReleaseEvents calls POST /v1/consumers/{name}/release to end the lease without using up an attempt.
//
// It needs the scope work or admin.
func (c *Client) ReleaseEvents(ctx context.Context, name string, body wire.Release) error {
	return c.do(ctx, at("POST /v1/consumers/{}/release", name).with(body))
}

// Seek calls POST /v1/consumers/{name}/seek to put the cursor at a position or a time.
//
// It needs the scope admin.
func (c *Client) Seek(ctx context.Context, name string, body wire.Seek) (wire.Consumer, error) {
	return call[wire.Consumer](ctx, c, at("POST /v1/consumers/{}/seek", name).with(body))
}

// ListDeliveries calls GET /v1/deliveries to list deliveries, queue by queue and oldest first.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListDeliveries(ctx context.Context, query wire.DeliveryQuery) (wire.Page[wire.Delivery], error) {
	return call[wire.Page[wire.Delivery]](ctx, c, to("GET /v1/deliveries").where(query))
}

// CompleteMany calls POST /v1/deliveries/complete to complete up to 1000 deliveries.
//
// It needs the scope work or admin.
func (c *Client) CompleteMany(ctx context.Context, body wire.Batch[wire.Lease]) (wire.Results, error) {
	return call[wire.Results](ctx, c, to("POST /v1/deliveries/complete").with(body))
}

// ExtendMany calls POST /v1/deliveries/extend to extend up to 1000 leases.
//
// It needs the scope work or admin.
func (c *Client) ExtendMany(ctx context.Context, body wire.BatchExtension) (wire.Results, error) {
	return call[wire.Results](ctx, c, to("POST /v1/deliveries/extend").with(body))
}

// FailMany calls POST /v1/deliveries/fail to record up to 1000 failed attempts.
//
// It needs the scope work or admin.
func (c *Client) FailMany(ctx context.Context, body wire.Batch[wire.BatchFailure]) (wire.Results, error) {
	return call[wire.Results](ctx, c, to("POST /v1/deliveries/fail").with(body))
}

// ReleaseMany calls POST /v1/deliveries/release to give up to 1000 deliveries back.
//
// It needs the scope work or admin.
func (c *Client) ReleaseMany(ctx context.Context, body wire.BatchRelease) (wire.Results, error) {
	return call[wire.Results](ctx, c, to("POST /v1/deliveries/release").with(body))
}

// GetDelivery calls GET /v1/deliveries/{id} to inspect a delivery and its attempts.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetDelivery(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, at("GET /v1/deliveries/{}", id))
}

// Cancel calls POST /v1/deliveries/{id}/cancel to drop an unfinished delivery.
//
// It needs the scope subscriptions or admin.
func (c *Client) Cancel(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, at("POST /v1/deliveries/{}/cancel", id))
}

// Complete calls POST /v1/deliveries/{id}/complete to record that a delivery is done.
//
// It needs the scope work or admin.
func (c *Client) Complete(ctx context.Context, id string, body wire.Token) error {
	return c.do(ctx, at("POST /v1/deliveries/{}/complete", id).with(body))
}

// Discard calls POST /v1/deliveries/{id}/discard to take a dead letter off the list.
//
// It needs the scope subscriptions or admin.
func (c *Client) Discard(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, at("POST /v1/deliveries/{}/discard", id))
}

// Extend calls POST /v1/deliveries/{id}/extend to extend a lease.
//
// It needs the scope work or admin.
func (c *Client) Extend(ctx context.Context, id string, body wire.Extension) error {
	return c.do(ctx, at("POST /v1/deliveries/{}/extend", id).with(body))
}

// Fail calls POST /v1/deliveries/{id}/fail to record a failed attempt.
//
// It needs the scope work or admin.
func (c *Client) Fail(ctx context.Context, id string, body wire.Failure) error {
	return c.do(ctx, at("POST /v1/deliveries/{}/fail", id).with(body))
}

// SetProgress calls POST /v1/deliveries/{id}/progress to report how far a leased job has got.
//
// It needs the scope work or admin.
func (c *Client) SetProgress(ctx context.Context, id string, body wire.ProgressReport) error {
	return c.do(ctx, at("POST /v1/deliveries/{}/progress", id).with(body))
}

// Release calls POST /v1/deliveries/{id}/release to give a delivery back without using up an attempt.
//
// It needs the scope work or admin.
func (c *Client) Release(ctx context.Context, id string, body wire.Release) error {
	return c.do(ctx, at("POST /v1/deliveries/{}/release", id).with(body))
}

// Replay calls POST /v1/deliveries/{id}/replay to queue a finished delivery's event again, as a new delivery.
//
// It needs the scope subscriptions or admin.
func (c *Client) Replay(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, at("POST /v1/deliveries/{}/replay", id))
}

// Retry calls POST /v1/deliveries/{id}/retry to end a delivery's wait for its next attempt.
//
// It needs the scope subscriptions or admin.
func (c *Client) Retry(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, at("POST /v1/deliveries/{}/retry", id))
}

// ListErasures calls GET /v1/erasures to list erasures, newest first.
//
// It needs the scope admin.
func (c *Client) ListErasures(ctx context.Context, query wire.Paging) (wire.Page[wire.Erasure], error) {
	return call[wire.Page[wire.Erasure]](ctx, c, to("GET /v1/erasures").where(query))
}

// Erase calls POST /v1/erasures to erase the events of a tenant or a subject, or one event. It answers 202 if it has
// not finished after 10 seconds. The reaper then goes on with it.
//
// It needs the scope admin.
func (c *Client) Erase(ctx context.Context, body wire.ErasureOptions) (wire.Erasure, error) {
	return call[wire.Erasure](ctx, c, to("POST /v1/erasures").with(body))
}

// GetErasure calls GET /v1/erasures/{id} to see how far an erasure has got.
//
// It needs the scope admin.
func (c *Client) GetErasure(ctx context.Context, id string) (wire.Erasure, error) {
	return call[wire.Erasure](ctx, c, at("GET /v1/erasures/{}", id))
}

// ResumeErasure calls POST /v1/erasures/{id}/resume to go on with an erasure for up to 10 seconds, without waiting for
// the reaper.
//
// It needs the scope admin.
func (c *Client) ResumeErasure(ctx context.Context, id string) (wire.Erasure, error) {
	return call[wire.Erasure](ctx, c, at("POST /v1/erasures/{}/resume", id))
}

// ListEventTypes calls GET /v1/event-types to list the catalogue of event types, by name.
//
// It needs the scope read or inspect or subscriptions or admin.
func (c *Client) ListEventTypes(ctx context.Context, query wire.Paging) (wire.Page[wire.EventType], error) {
	return call[wire.Page[wire.EventType]](ctx, c, to("GET /v1/event-types").where(query))
}

// DeleteEventType calls DELETE /v1/event-types/{type} to take an event type out of the catalogue.
//
// It needs the scope admin.
func (c *Client) DeleteEventType(ctx context.Context, name string) error {
	return c.do(ctx, at("DELETE /v1/event-types/{}", name))
}

// GetEventType calls GET /v1/event-types/{type} to get an event type from the catalogue.
//
// It needs the scope read or inspect or subscriptions or admin.
func (c *Client) GetEventType(ctx context.Context, name string) (wire.EventType, error) {
	return call[wire.EventType](ctx, c, at("GET /v1/event-types/{}", name))
}

// PutEventType calls PUT /v1/event-types/{type} to add an event type to the catalogue, or replace all that it says of
// one.
//
// It needs the scope admin.
func (c *Client) PutEventType(ctx context.Context, name string, body wire.EventTypeOptions) (wire.EventType, error) {
	return call[wire.EventType](ctx, c, at("PUT /v1/event-types/{}", name).with(body))
}

// ListEvents calls GET /v1/events to list outbox events in the order of their positions; the cursor is a position.
//
// It needs the scope read or inspect or admin. The format is one of native, base64, cloudevents, or empty for native.
func (c *Client) ListEvents(ctx context.Context, query wire.HistoryQuery) (wire.Page[wire.Event], error) {
	return call[wire.Page[wire.Event]](ctx, c, to("GET /v1/events").where(query))
}

// SearchEvents calls GET /v1/events/search to list webhooks, jobs and outbox events, newest first and without their
// payloads.
//
// It needs the scope read or inspect or admin.
func (c *Client) SearchEvents(ctx context.Context, query wire.SearchQuery) (wire.Page[wire.Summary], error) {
	return call[wire.Page[wire.Summary]](ctx, c, to("GET /v1/events/search").where(query))
}

// GetEvent calls GET /v1/events/{id} to get an event.
//
// It needs the scope read or inspect or admin. The format is one of native, base64, cloudevents, or empty for native.
func (c *Client) GetEvent(ctx context.Context, id string, format string) (wire.Event, error) {
	return call[wire.Event](ctx, c, at("GET /v1/events/{}", id).param("format", format))
}

// GetPayload calls GET /v1/events/{id}/payload to get the exact bytes of an event's payload.
//
// It needs the scope read or admin. The caller closes the result.
func (c *Client) GetPayload(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.download(ctx, at("GET /v1/events/{}/payload", id))
}

// Explain calls GET /v1/explain to say where an event is, and why, with one item for each event that has the id.
//
// It needs the scope read or inspect or admin.
func (c *Client) Explain(ctx context.Context, query wire.ExplainQuery) (wire.Page[wire.Explanation], error) {
	return call[wire.Page[wire.Explanation]](ctx, c, to("GET /v1/explain").where(query))
}

// GetJob calls GET /v1/jobs/{id} to see how a job stands, or wait for its result.
//
// It needs the scope read or inspect or enqueue or admin.
func (c *Client) GetJob(ctx context.Context, query wire.JobQuery) (wire.Job, error) {
	return call[wire.Job](ctx, c, at("GET /v1/jobs/{}", query.ID).where(query))
}

// ListKeys calls GET /v1/keys to list API keys, revoked ones too.
//
// It needs the scope admin.
func (c *Client) ListKeys(ctx context.Context, query wire.KeyQuery) (wire.Page[wire.Key], error) {
	return call[wire.Page[wire.Key]](ctx, c, to("GET /v1/keys").where(query))
}

// CreateKey calls POST /v1/keys to make an API key, whose token is shown this once.
//
// It needs the scope admin.
func (c *Client) CreateKey(ctx context.Context, body wire.KeyOptions) (wire.Key, error) {
	return call[wire.Key](ctx, c, to("POST /v1/keys").with(body))
}

// RevokeKey calls DELETE /v1/keys/{id} to revoke an API key.
//
// It needs the scope admin.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.do(ctx, at("DELETE /v1/keys/{}", id))
}

// GetKey calls GET /v1/keys/{id} to get an API key.
//
// It needs the scope admin.
func (c *Client) GetKey(ctx context.Context, id string) (wire.Key, error) {
	return call[wire.Key](ctx, c, at("GET /v1/keys/{}", id))
}

// ListRejected calls GET /v1/outbox/rejected to list the staged rows that were set aside.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListRejected(ctx context.Context, query wire.Paging) (wire.Page[wire.Rejected], error) {
	return call[wire.Page[wire.Rejected]](ctx, c, to("GET /v1/outbox/rejected").where(query))
}

// DeleteRejected calls DELETE /v1/outbox/rejected/{id} to remove a row that was set aside.
//
// It needs the scope admin.
func (c *Client) DeleteRejected(ctx context.Context, id string) error {
	return c.do(ctx, at("DELETE /v1/outbox/rejected/{}", id))
}

// CreatePortalLink calls POST /v1/portal/links to make a short-lived link that logs a tenant's customer in to the
// portal. It grants read and subscriptions at most, and never more than its maker has.
//
// It needs the scope read or admin.
func (c *Client) CreatePortalLink(ctx context.Context, body wire.PortalLinkOptions) (wire.PortalLink, error) {
	return call[wire.PortalLink](ctx, c, to("POST /v1/portal/links").with(body))
}

// EndSessions calls POST /v1/portal/logout to end all of a tenant's links and sessions.
//
// It needs the scope subscriptions or admin.
func (c *Client) EndSessions(ctx context.Context, body wire.PortalLogout) error {
	return c.do(ctx, to("POST /v1/portal/logout").with(body))
}

// Preview calls POST /v1/previews to try a filter and a transformation on recent events, and store nothing.
//
// It needs the scope read or subscriptions or admin.
func (c *Client) Preview(ctx context.Context, body wire.PreviewOptions) (wire.Preview, error) {
	return call[wire.Preview](ctx, c, to("POST /v1/previews").with(body))
}

// ListQueues calls GET /v1/queues to list queues.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListQueues(ctx context.Context, query wire.Paging) (wire.Page[wire.Queue], error) {
	return call[wire.Page[wire.Queue]](ctx, c, to("GET /v1/queues").where(query))
}

// DeleteQueue calls DELETE /v1/queues/{queue} to delete a queue and whatever feeds it, and drop the unfinished
// deliveries.
//
// It needs the scope admin.
func (c *Client) DeleteQueue(ctx context.Context, queue string) error {
	return c.do(ctx, at("DELETE /v1/queues/{}", queue))
}

// GetQueue calls GET /v1/queues/{queue} to get a queue.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetQueue(ctx context.Context, queue string) (wire.Queue, error) {
	return call[wire.Queue](ctx, c, at("GET /v1/queues/{}", queue))
}

// ListAttempts calls GET /v1/queues/{queue}/attempts to list a queue's attempts, newest first.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListAttempts(ctx context.Context, query wire.AttemptQuery) (wire.Page[wire.Attempt], error) {
	return call[wire.Page[wire.Attempt]](ctx, c, at("GET /v1/queues/{}/attempts", query.Queue).where(query))
}

// Claim calls POST /v1/queues/{queue}/claim to lease the next pending deliveries.
//
// It needs the scope work or admin.
func (c *Client) Claim(ctx context.Context, queue string, body wire.ClaimOptions) (wire.Claim, error) {
	return call[wire.Claim](ctx, c, at("POST /v1/queues/{}/claim", queue).with(body))
}

// CountDeliveries calls GET /v1/queues/{queue}/counts to count a queue's unfinished deliveries and dead letters,
// each up to 10,000.
//
// It needs the scope read or inspect or admin.
func (c *Client) CountDeliveries(ctx context.Context, queue string) (wire.Counts, error) {
	return call[wire.Counts](ctx, c, at("GET /v1/queues/{}/counts", queue))
}

// DiscardDeadLetters calls POST /v1/queues/{queue}/discard to take a queue's dead letters in a time range off the list.
//
// It needs the scope subscriptions or admin. If onProgress is not nil, it is called about once a second. See also
// [ErrStopped].
func (c *Client) DiscardDeadLetters(ctx context.Context, queue string, body wire.Replay, onProgress func(wire.Progress)) (wire.Progress, error) {
	return c.follow(ctx, at("POST /v1/queues/{}/discard", queue).with(body), onProgress)
}

// PauseQueue calls POST /v1/queues/{queue}/pause to make a queue hand nothing out, while it still takes events.
//
// It needs the scope subscriptions or admin.
func (c *Client) PauseQueue(ctx context.Context, queue string) (wire.Queue, error) {
	return call[wire.Queue](ctx, c, at("POST /v1/queues/{}/pause", queue))
}

// ReplayDeadLetters calls POST /v1/queues/{queue}/replay to replay a queue's dead letters in a time range.
//
// It needs the scope subscriptions or admin. If onProgress is not nil, it is called about once a second. See also
// [ErrStopped].
func (c *Client) ReplayDeadLetters(ctx context.Context, queue string, body wire.Replay, onProgress func(wire.Progress)) (wire.Progress, error) {
	return c.follow(ctx, at("POST /v1/queues/{}/replay", queue).with(body), onProgress)
}

// ResumeQueue calls POST /v1/queues/{queue}/resume to undo a pause, and end a hold.
//
// It needs the scope subscriptions or admin.
func (c *Client) ResumeQueue(ctx context.Context, queue string) (wire.Queue, error) {
	return call[wire.Queue](ctx, c, at("POST /v1/queues/{}/resume", queue))
}

// RetryQueue calls POST /v1/queues/{queue}/retry to retry now all that has failed and is waiting, and end a hold.
//
// It needs the scope subscriptions or admin. If onProgress is not nil, it is called about once a second. See also
// [ErrStopped].
func (c *Client) RetryQueue(ctx context.Context, queue string, onProgress func(wire.Progress)) (wire.Progress, error) {
	return c.follow(ctx, at("POST /v1/queues/{}/retry", queue), onProgress)
}

// SuccessRate calls GET /v1/queues/{queue}/success to count how many of the latest requests to a queue's URL succeeded.
//
// It needs the scope read or inspect or admin.
func (c *Client) SuccessRate(ctx context.Context, queue string) (wire.SuccessRate, error) {
	return call[wire.SuccessRate](ctx, c, at("GET /v1/queues/{}/success", queue))
}

// ListSchedules calls GET /v1/schedules to list schedules, by name.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListSchedules(ctx context.Context, query wire.Paging) (wire.Page[wire.Schedule], error) {
	return call[wire.Page[wire.Schedule]](ctx, c, to("GET /v1/schedules").where(query))
}

// DeleteSchedule calls DELETE /v1/schedules/{name} to delete a schedule, and leave the jobs that it has added.
//
// It needs the scope admin.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	return c.do(ctx, at("DELETE /v1/schedules/{}", name))
}

// GetSchedule calls GET /v1/schedules/{name} to get a schedule.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetSchedule(ctx context.Context, name string) (wire.Schedule, error) {
	return call[wire.Schedule](ctx, c, at("GET /v1/schedules/{}", name))
}

// PutSchedule calls PUT /v1/schedules/{name} to create a schedule, or replace its options. Its next tick stays as it
// is, unless the expression or the time zone has changed.
//
// It needs the scope admin.
func (c *Client) PutSchedule(ctx context.Context, name string, body wire.ScheduleOptions) (wire.Schedule, error) {
	return call[wire.Schedule](ctx, c, at("PUT /v1/schedules/{}", name).with(body))
}

// PauseSchedule calls POST /v1/schedules/{name}/pause to stop a schedule's ticks.
//
// It needs the scope admin.
func (c *Client) PauseSchedule(ctx context.Context, name string) (wire.Schedule, error) {
	return call[wire.Schedule](ctx, c, at("POST /v1/schedules/{}/pause", name))
}

// ResumeSchedule calls POST /v1/schedules/{name}/resume to undo a schedule's pause, from its next tick on.
//
// It needs the scope admin.
func (c *Client) ResumeSchedule(ctx context.Context, name string) (wire.Schedule, error) {
	return call[wire.Schedule](ctx, c, at("POST /v1/schedules/{}/resume", name))
}

// RunSchedule calls POST /v1/schedules/{name}/run to add a schedule's job now, and leave its ticks as they are.
//
// It needs the scope admin.
func (c *Client) RunSchedule(ctx context.Context, name string) (wire.ScheduleRun, error) {
	return call[wire.ScheduleRun](ctx, c, at("POST /v1/schedules/{}/run", name))
}

// ListSources calls GET /v1/sources to list sources.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListSources(ctx context.Context, query wire.Paging) (wire.Page[wire.Source], error) {
	return call[wire.Page[wire.Source]](ctx, c, to("GET /v1/sources").where(query))
}

// DeleteSource calls DELETE /v1/sources/{name} to delete a source and its queue, and drop the unfinished deliveries.
//
// It needs the scope admin.
func (c *Client) DeleteSource(ctx context.Context, name string) error {
	return c.do(ctx, at("DELETE /v1/sources/{}", name))
}

// GetSource calls GET /v1/sources/{name} to get a source.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetSource(ctx context.Context, name string) (wire.Source, error) {
	return call[wire.Source](ctx, c, at("GET /v1/sources/{}", name))
}

// PutSource calls PUT /v1/sources/{name} to create a source and its queue, or replace their options.
//
// It needs the scope admin.
func (c *Client) PutSource(ctx context.Context, name string, body wire.SourceOptions) (wire.Source, error) {
	return call[wire.Source](ctx, c, at("PUT /v1/sources/{}", name).with(body))
}

// RotateSourceSecret calls POST /v1/sources/{name}/rotate to give a source a new secret.
//
// It needs the scope admin.
func (c *Client) RotateSourceSecret(ctx context.Context, name string, body wire.SourceRotation) (wire.Source, error) {
	return call[wire.Source](ctx, c, at("POST /v1/sources/{}/rotate", name).with(body))
}

// Status calls GET /v1/status to see what needs attention, where work is waiting, and how the schema and the reaper
// stand.
//
// It needs the scope read or inspect or admin.
func (c *Client) Status(ctx context.Context) (wire.Overview, error) {
	return call[wire.Overview](ctx, c, to("GET /v1/status"))
}

// ListSubscriptions calls GET /v1/subscriptions to list subscriptions, oldest first.
//
// It needs the scope read or inspect or subscriptions or admin.
func (c *Client) ListSubscriptions(ctx context.Context, query wire.SubscriptionQuery) (wire.Page[wire.Subscription], error) {
	return call[wire.Page[wire.Subscription]](ctx, c, to("GET /v1/subscriptions").where(query))
}

// DeleteSubscription calls DELETE /v1/subscriptions/{id} to delete a subscription and its queue, and drop what is
// unsent.
//
// It needs the scope subscriptions or admin.
func (c *Client) DeleteSubscription(ctx context.Context, id string) error {
	return c.do(ctx, at("DELETE /v1/subscriptions/{}", id))
}

// GetSubscription calls GET /v1/subscriptions/{id} to get a subscription.
//
// It needs the scope read or inspect or subscriptions or admin.
func (c *Client) GetSubscription(ctx context.Context, id string) (wire.Subscription, error) {
	return call[wire.Subscription](ctx, c, at("GET /v1/subscriptions/{}", id))
}

// UpdateSubscription calls PATCH /v1/subscriptions/{id} to change the members that are given; null restores a default.
//
// It needs the scope subscriptions or admin.
func (c *Client) UpdateSubscription(ctx context.Context, id string, body wire.SubscriptionChange) (wire.Subscription, error) {
	return call[wire.Subscription](ctx, c, at("PATCH /v1/subscriptions/{}", id).with(body))
}

// Backfill calls POST /v1/subscriptions/{id}/backfill to give a subscription past events from history.
//
// It needs the scope subscriptions or admin. If onProgress is not nil, it is called about once a second. See also
// [ErrStopped].
func (c *Client) Backfill(ctx context.Context, id string, body wire.Backfill, onProgress func(wire.Progress)) (wire.Progress, error) {
	return c.follow(ctx, at("POST /v1/subscriptions/{}/backfill", id).with(body), onProgress)
}

// Recover calls POST /v1/subscriptions/{id}/recover to enable and resume a subscription, and send all that failed,
// was missed or is waiting.
//
// It needs the scope subscriptions or admin. If onProgress is not nil, it is called about once a second. See also
// [ErrStopped].
func (c *Client) Recover(ctx context.Context, id string, onProgress func(wire.Progress)) (wire.Progress, error) {
	return c.follow(ctx, at("POST /v1/subscriptions/{}/recover", id), onProgress)
}

// RotateSecret calls POST /v1/subscriptions/{id}/rotate to give a subscription a new secret, which the answer holds.
//
// It needs the scope subscriptions or admin.
func (c *Client) RotateSecret(ctx context.Context, id string, body wire.Rotation) (wire.Subscription, error) {
	return call[wire.Subscription](ctx, c, at("POST /v1/subscriptions/{}/rotate", id).with(body))
}

// TestSubscription calls POST /v1/subscriptions/{id}/test to send one event now; a receiver's refusal is an outcome,
// not an error.
//
// It needs the scope subscriptions or admin.
func (c *Client) TestSubscription(ctx context.Context, id string, body wire.TestEvent) (wire.Attempt, error) {
	return call[wire.Attempt](ctx, c, at("POST /v1/subscriptions/{}/test", id).with(body))
}

// ListTenants calls GET /v1/tenants to list the tenants that have limits of their own.
//
// It needs the scope read or inspect or admin.
func (c *Client) ListTenants(ctx context.Context, query wire.Paging) (wire.Page[wire.Tenant], error) {
	return call[wire.Page[wire.Tenant]](ctx, c, to("GET /v1/tenants").where(query))
}

// GetTenant calls GET /v1/tenants/{name} to get a tenant's own limits.
//
// It needs the scope read or inspect or admin.
func (c *Client) GetTenant(ctx context.Context, name string) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, at("GET /v1/tenants/{}", name))
}

// PutTenant calls PUT /v1/tenants/{name} to replace a tenant's own limits.
//
// It needs the scope admin.
func (c *Client) PutTenant(ctx context.Context, name string, body wire.TenantLimits) (wire.Tenant, error) {
	return call[wire.Tenant](ctx, c, at("PUT /v1/tenants/{}", name).with(body))
}
