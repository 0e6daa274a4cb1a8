// Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.

import { type CallOptions, type FollowOptions, paginate, segment, type Transport } from "../transport.js";
import type * as api from "./api.js";
import type { operations } from "./schema.js";

/** A method for each operation of the HTTP API. */
export class Operations {
  constructor(protected readonly transport: Transport) {}

  /** Check that the process is alive. `GET /healthz` */
  async health(options?: CallOptions): Promise<api.Status> {
    return this.transport.json({ method: "GET", path: `/healthz` }, options);
  }

  /** Get the metrics, for Prometheus. `GET /metrics` */
  async metrics(options?: CallOptions): Promise<Uint8Array> {
    return this.transport.bytes({ method: "GET", path: `/metrics` }, options);
  }

  /** Check that a webhook can be stored. `GET /readyz` */
  async readiness(options?: CallOptions): Promise<api.Status> {
    return this.transport.json({ method: "GET", path: `/readyz` }, options);
  }

  /** Get the numbers behind the console's charts. `GET /v1/activity` */
  async activity(query?: operations["activity"]["parameters"]["query"], options?: CallOptions): Promise<api.Activity> {
    return this.transport.json({ method: "GET", path: `/v1/activity`, query }, options);
  }

  /** List administrative changes and logins, newest first. `GET /v1/audit` */
  async listAudit(query?: operations["list-audit"]["parameters"]["query"], options?: CallOptions): Promise<api.PageAuditEntry> {
    return this.transport.json({ method: "GET", path: `/v1/audit`, query }, options);
  }

  /** Every item of {@link listAudit}. Each page is fetched when it is reached. */
  iterAudit(query?: operations["list-audit"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.AuditEntry, void> {
    return paginate((cursor) => this.listAudit({ ...query, cursor }, options), query?.cursor);
  }

  /** Get the catalogue as the webhooks of an OpenAPI 3.1 document. `GET /v1/catalogue/openapi` */
  async describeWebhooks(query?: operations["describe-webhooks"]["parameters"]["query"], options?: CallOptions): Promise<unknown> {
    return this.transport.json({ method: "GET", path: `/v1/catalogue/openapi`, query }, options);
  }

  /** List what needs attention, the worst first. `GET /v1/concerns` */
  async listConcerns(query?: operations["list-concerns"]["parameters"]["query"], options?: CallOptions): Promise<api.PageConcern> {
    return this.transport.json({ method: "GET", path: `/v1/concerns`, query }, options);
  }

  /** Every item of {@link listConcerns}. Each page is fetched when it is reached. */
  iterConcerns(query?: operations["list-concerns"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Concern, void> {
    return paginate((cursor) => this.listConcerns({ ...query, cursor }, options), query?.cursor);
  }

  /** List consumers with their lag. `GET /v1/consumers` */
  async listConsumers(query?: operations["list-consumers"]["parameters"]["query"], options?: CallOptions): Promise<api.PageConsumer> {
    return this.transport.json({ method: "GET", path: `/v1/consumers`, query }, options);
  }

  /** Every item of {@link listConsumers}. Each page is fetched when it is reached. */
  iterConsumers(query?: operations["list-consumers"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Consumer, void> {
    return paginate((cursor) => this.listConsumers({ ...query, cursor }, options), query?.cursor);
  }

  /** Unregister a consumer. `DELETE /v1/consumers/{name}` */
  async deleteConsumer(name: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/consumers/${segment(name)}` }, options);
  }

  /** Get a consumer with its lag. `GET /v1/consumers/{name}` */
  async getConsumer(name: string, options?: CallOptions): Promise<api.Consumer> {
    return this.transport.json({ method: "GET", path: `/v1/consumers/${segment(name)}` }, options);
  }

  /** Register a consumer, or change its options. `PUT /v1/consumers/{name}` */
  async putConsumer(name: string, body?: api.ConsumerOptions, options?: CallOptions): Promise<api.Consumer> {
    return this.transport.json({ method: "PUT", path: `/v1/consumers/${segment(name)}`, body }, options);
  }

  /** Move the cursor, and end the lease. `POST /v1/consumers/{name}/ack` */
  async ack(name: string, body: api.Ack, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/consumers/${segment(name)}/ack`, body }, options);
  }

  /** Lease a consumer, and get its next events. `POST /v1/consumers/{name}/claim` */
  async claimEvents(name: string, body?: api.ClaimOptions, options?: CallOptions): Promise<api.EventBatch> {
    return this.transport.json({ method: "POST", path: `/v1/consumers/${segment(name)}/claim`, body }, options);
  }

  /** Extend the lease on a consumer. `POST /v1/consumers/{name}/extend` */
  async extendEvents(name: string, body: api.Extension, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/consumers/${segment(name)}/extend`, body }, options);
  }

  /** Report that the events failed. `POST /v1/consumers/{name}/fail` */
  async failEvents(name: string, body: api.Failure, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/consumers/${segment(name)}/fail`, body }, options);
  }

  /** End the lease without using up an attempt. `POST /v1/consumers/{name}/release` */
  async releaseEvents(name: string, body: api.Release, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/consumers/${segment(name)}/release`, body }, options);
  }

  /** Put the cursor at a position or a time. `POST /v1/consumers/{name}/seek` */
  async seek(name: string, body: api.Seek, options?: CallOptions): Promise<api.Consumer> {
    return this.transport.json({ method: "POST", path: `/v1/consumers/${segment(name)}/seek`, body }, options);
  }

  /** List deliveries, queue by queue and oldest first. `GET /v1/deliveries` */
  async listDeliveries(query?: operations["list-deliveries"]["parameters"]["query"], options?: CallOptions): Promise<api.PageDelivery> {
    return this.transport.json({ method: "GET", path: `/v1/deliveries`, query }, options);
  }

  /** Every item of {@link listDeliveries}. Each page is fetched when it is reached. */
  iterDeliveries(query?: operations["list-deliveries"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Delivery, void> {
    return paginate((cursor) => this.listDeliveries({ ...query, cursor }, options), query?.cursor);
  }

  /** Complete up to 1000 deliveries. `POST /v1/deliveries/complete` */
  async completeMany(body: api.BatchLease, options?: CallOptions): Promise<api.Results> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/complete`, body }, options);
  }

  /** Extend up to 1000 leases. `POST /v1/deliveries/extend` */
  async extendMany(body: api.BatchExtension, options?: CallOptions): Promise<api.Results> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/extend`, body }, options);
  }

  /** Record up to 1000 failed attempts. `POST /v1/deliveries/fail` */
  async failMany(body: api.BatchBatchFailure, options?: CallOptions): Promise<api.Results> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/fail`, body }, options);
  }

  /** Give up to 1000 deliveries back. `POST /v1/deliveries/release` */
  async releaseMany(body: api.BatchRelease, options?: CallOptions): Promise<api.Results> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/release`, body }, options);
  }

  /** Inspect a delivery and its attempts. `GET /v1/deliveries/{id}` */
  async getDelivery(id: string, options?: CallOptions): Promise<api.Delivery> {
    return this.transport.json({ method: "GET", path: `/v1/deliveries/${segment(id)}` }, options);
  }

  /** Drop an unfinished delivery. `POST /v1/deliveries/{id}/cancel` */
  async cancel(id: string, options?: CallOptions): Promise<api.Delivery> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/${segment(id)}/cancel` }, options);
  }

  /** Record that a delivery is done. `POST /v1/deliveries/{id}/complete` */
  async complete(id: string, body: api.Token, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/deliveries/${segment(id)}/complete`, body }, options);
  }

  /** Take a dead letter off the list. `POST /v1/deliveries/{id}/discard` */
  async discard(id: string, options?: CallOptions): Promise<api.Delivery> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/${segment(id)}/discard` }, options);
  }

  /** Extend a lease. `POST /v1/deliveries/{id}/extend` */
  async extend(id: string, body: api.Extension, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/deliveries/${segment(id)}/extend`, body }, options);
  }

  /** Record a failed attempt. `POST /v1/deliveries/{id}/fail` */
  async fail(id: string, body: api.Failure, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/deliveries/${segment(id)}/fail`, body }, options);
  }

  /** Report how far a leased job has got. `POST /v1/deliveries/{id}/progress` */
  async setProgress(id: string, body: api.ProgressReport, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/deliveries/${segment(id)}/progress`, body }, options);
  }

  /** Give a delivery back without using up an attempt. `POST /v1/deliveries/{id}/release` */
  async release(id: string, body: api.Release, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/deliveries/${segment(id)}/release`, body }, options);
  }

  /** Queue a finished delivery's event again, as a new delivery. `POST /v1/deliveries/{id}/replay` */
  async replay(id: string, options?: CallOptions): Promise<api.Delivery> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/${segment(id)}/replay` }, options);
  }

  /** End a delivery's wait for its next attempt. `POST /v1/deliveries/{id}/retry` */
  async retry(id: string, options?: CallOptions): Promise<api.Delivery> {
    return this.transport.json({ method: "POST", path: `/v1/deliveries/${segment(id)}/retry` }, options);
  }

  /** List erasures, newest first. `GET /v1/erasures` */
  async listErasures(query?: operations["list-erasures"]["parameters"]["query"], options?: CallOptions): Promise<api.PageErasure> {
    return this.transport.json({ method: "GET", path: `/v1/erasures`, query }, options);
  }

  /** Every item of {@link listErasures}. Each page is fetched when it is reached. */
  iterErasures(query?: operations["list-erasures"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Erasure, void> {
    return paginate((cursor) => this.listErasures({ ...query, cursor }, options), query?.cursor);
  }

  /** Erase the events of a tenant or a subject, or one event. `POST /v1/erasures` */
  async erase(body?: api.ErasureOptions, options?: CallOptions): Promise<api.Erasure> {
    return this.transport.json({ method: "POST", path: `/v1/erasures`, body }, options);
  }

  /** See how far an erasure has got. `GET /v1/erasures/{id}` */
  async getErasure(id: string, options?: CallOptions): Promise<api.Erasure> {
    return this.transport.json({ method: "GET", path: `/v1/erasures/${segment(id)}` }, options);
  }

  /** Go on with an erasure for up to 10 seconds, without waiting for the reaper. `POST /v1/erasures/{id}/resume` */
  async resumeErasure(id: string, options?: CallOptions): Promise<api.Erasure> {
    return this.transport.json({ method: "POST", path: `/v1/erasures/${segment(id)}/resume` }, options);
  }

  /** List the catalogue of event types, by name. `GET /v1/event-types` */
  async listEventTypes(query?: operations["list-event-types"]["parameters"]["query"], options?: CallOptions): Promise<api.PageEventType> {
    return this.transport.json({ method: "GET", path: `/v1/event-types`, query }, options);
  }

  /** Every item of {@link listEventTypes}. Each page is fetched when it is reached. */
  iterEventTypes(query?: operations["list-event-types"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.EventType, void> {
    return paginate((cursor) => this.listEventTypes({ ...query, cursor }, options), query?.cursor);
  }

  /** Take an event type out of the catalogue. `DELETE /v1/event-types/{type}` */
  async deleteEventType(type: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/event-types/${segment(type)}` }, options);
  }

  /** Get an event type from the catalogue. `GET /v1/event-types/{type}` */
  async getEventType(type: string, options?: CallOptions): Promise<api.EventType> {
    return this.transport.json({ method: "GET", path: `/v1/event-types/${segment(type)}` }, options);
  }

  /** Add an event type to the catalogue, or replace all that it says of one. `PUT /v1/event-types/{type}` */
  async putEventType(type: string, body?: api.EventTypeOptions, options?: CallOptions): Promise<api.EventType> {
    return this.transport.json({ method: "PUT", path: `/v1/event-types/${segment(type)}`, body }, options);
  }

  /** List outbox events in the order of their positions; the cursor is a position. `GET /v1/events` */
  async listEvents(query?: operations["list-events"]["parameters"]["query"], options?: CallOptions): Promise<api.History> {
    return this.transport.json({ method: "GET", path: `/v1/events`, query }, options);
  }

  /** Every item of {@link listEvents}. Each page is fetched when it is reached. */
  iterEvents(query?: operations["list-events"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Event, void> {
    return paginate((cursor) => this.listEvents({ ...query, cursor }, options), query?.cursor);
  }

  /** List webhooks, jobs and outbox events, newest first and without their payloads. `GET /v1/events/search` */
  async searchEvents(query?: operations["search-events"]["parameters"]["query"], options?: CallOptions): Promise<api.PageSummary> {
    return this.transport.json({ method: "GET", path: `/v1/events/search`, query }, options);
  }

  /** Every item of {@link searchEvents}. Each page is fetched when it is reached. */
  iterSearchEvents(query?: operations["search-events"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Summary, void> {
    return paginate((cursor) => this.searchEvents({ ...query, cursor }, options), query?.cursor);
  }

  /** Get an event. `GET /v1/events/{id}` */
  async getEvent(id: string, query?: operations["get-event"]["parameters"]["query"], options?: CallOptions): Promise<api.Event> {
    return this.transport.json({ method: "GET", path: `/v1/events/${segment(id)}`, query }, options);
  }

  /** Get the exact bytes of an event's payload. `GET /v1/events/{id}/payload` */
  async getPayload(id: string, options?: CallOptions): Promise<Uint8Array> {
    return this.transport.bytes({ method: "GET", path: `/v1/events/${segment(id)}/payload` }, options);
  }

  /** Say where an event is, and why, with one item for each event that has the id. `GET /v1/explain` */
  async explain(query: operations["explain"]["parameters"]["query"], options?: CallOptions): Promise<api.PageExplanation> {
    return this.transport.json({ method: "GET", path: `/v1/explain`, query }, options);
  }

  /** See how a job stands, or wait for its result. `GET /v1/jobs/{id}` */
  async getJob(id: string, query?: operations["get-job"]["parameters"]["query"], options?: CallOptions): Promise<api.Job> {
    return this.transport.json({ method: "GET", path: `/v1/jobs/${segment(id)}`, query }, options);
  }

  /** List API keys, revoked ones too. `GET /v1/keys` */
  async listKeys(query?: operations["list-keys"]["parameters"]["query"], options?: CallOptions): Promise<api.PageKey> {
    return this.transport.json({ method: "GET", path: `/v1/keys`, query }, options);
  }

  /** Every item of {@link listKeys}. Each page is fetched when it is reached. */
  iterKeys(query?: operations["list-keys"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Key, void> {
    return paginate((cursor) => this.listKeys({ ...query, cursor }, options), query?.cursor);
  }

  /** Make an API key, whose token is shown this once. `POST /v1/keys` */
  async createKey(body: api.KeyOptions, options?: CallOptions): Promise<api.Key> {
    return this.transport.json({ method: "POST", path: `/v1/keys`, body }, options);
  }

  /** Revoke an API key. `DELETE /v1/keys/{id}` */
  async revokeKey(id: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/keys/${segment(id)}` }, options);
  }

  /** Get an API key. `GET /v1/keys/{id}` */
  async getKey(id: string, options?: CallOptions): Promise<api.Key> {
    return this.transport.json({ method: "GET", path: `/v1/keys/${segment(id)}` }, options);
  }

  /** List the staged rows that were set aside. `GET /v1/outbox/rejected` */
  async listRejected(query?: operations["list-rejected"]["parameters"]["query"], options?: CallOptions): Promise<api.PageRejected> {
    return this.transport.json({ method: "GET", path: `/v1/outbox/rejected`, query }, options);
  }

  /** Every item of {@link listRejected}. Each page is fetched when it is reached. */
  iterRejected(query?: operations["list-rejected"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Rejected, void> {
    return paginate((cursor) => this.listRejected({ ...query, cursor }, options), query?.cursor);
  }

  /** Remove a row that was set aside. `DELETE /v1/outbox/rejected/{id}` */
  async deleteRejected(id: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/outbox/rejected/${segment(id)}` }, options);
  }

  /** Make a short-lived link that logs a tenant's customer in to the portal. `POST /v1/portal/links` */
  async createPortalLink(body: api.PortalLinkOptions, options?: CallOptions): Promise<api.PortalLink> {
    return this.transport.json({ method: "POST", path: `/v1/portal/links`, body }, options);
  }

  /** End all of a tenant's links and sessions. `POST /v1/portal/logout` */
  async endSessions(body: api.PortalLogout, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "POST", path: `/v1/portal/logout`, body }, options);
  }

  /** Try a filter and a transformation on recent events, and store nothing. `POST /v1/previews` */
  async preview(body: api.PreviewOptions, options?: CallOptions): Promise<api.Preview> {
    return this.transport.json({ method: "POST", path: `/v1/previews`, body }, options);
  }

  /** List queues. `GET /v1/queues` */
  async listQueues(query?: operations["list-queues"]["parameters"]["query"], options?: CallOptions): Promise<api.PageQueue> {
    return this.transport.json({ method: "GET", path: `/v1/queues`, query }, options);
  }

  /** Every item of {@link listQueues}. Each page is fetched when it is reached. */
  iterQueues(query?: operations["list-queues"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Queue, void> {
    return paginate((cursor) => this.listQueues({ ...query, cursor }, options), query?.cursor);
  }

  /** Delete a queue and whatever feeds it, and drop the unfinished deliveries. `DELETE /v1/queues/{queue}` */
  async deleteQueue(queue: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/queues/${segment(queue)}` }, options);
  }

  /** Get a queue. `GET /v1/queues/{queue}` */
  async getQueue(queue: string, options?: CallOptions): Promise<api.Queue> {
    return this.transport.json({ method: "GET", path: `/v1/queues/${segment(queue)}` }, options);
  }

  /** List a queue's attempts, newest first. `GET /v1/queues/{queue}/attempts` */
  async listAttempts(queue: string, query?: operations["list-attempts"]["parameters"]["query"], options?: CallOptions): Promise<api.PageAttempt> {
    return this.transport.json({ method: "GET", path: `/v1/queues/${segment(queue)}/attempts`, query }, options);
  }

  /** Every item of {@link listAttempts}. Each page is fetched when it is reached. */
  iterAttempts(queue: string, query?: operations["list-attempts"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Attempt, void> {
    return paginate((cursor) => this.listAttempts(queue, { ...query, cursor }, options), query?.cursor);
  }

  /** Lease the next pending deliveries. `POST /v1/queues/{queue}/claim` */
  async claim(queue: string, body?: api.ClaimOptions, options?: CallOptions): Promise<api.Claim> {
    return this.transport.json({ method: "POST", path: `/v1/queues/${segment(queue)}/claim`, body }, options);
  }

  /** Count a queue's unfinished deliveries and dead letters, each up to 10,000. `GET /v1/queues/{queue}/counts` */
  async countDeliveries(queue: string, options?: CallOptions): Promise<api.Counts> {
    return this.transport.json({ method: "GET", path: `/v1/queues/${segment(queue)}/counts` }, options);
  }

  /** Take a queue's dead letters in a time range off the list. `POST /v1/queues/{queue}/discard` */
  async discardDeadLetters(queue: string, body?: api.Replay, options?: FollowOptions): Promise<api.Progress> {
    return this.transport.follow({ method: "POST", path: `/v1/queues/${segment(queue)}/discard`, body }, options);
  }

  /** Make a queue hand nothing out, while it still takes events. `POST /v1/queues/{queue}/pause` */
  async pauseQueue(queue: string, options?: CallOptions): Promise<api.Queue> {
    return this.transport.json({ method: "POST", path: `/v1/queues/${segment(queue)}/pause` }, options);
  }

  /** Replay a queue's dead letters in a time range. `POST /v1/queues/{queue}/replay` */
  async replayDeadLetters(queue: string, body?: api.Replay, options?: FollowOptions): Promise<api.Progress> {
    return this.transport.follow({ method: "POST", path: `/v1/queues/${segment(queue)}/replay`, body }, options);
  }

  /** Undo a pause, and end a hold. `POST /v1/queues/{queue}/resume` */
  async resumeQueue(queue: string, options?: CallOptions): Promise<api.Queue> {
    return this.transport.json({ method: "POST", path: `/v1/queues/${segment(queue)}/resume` }, options);
  }

  /** Retry now all that has failed and is waiting, and end a hold. `POST /v1/queues/{queue}/retry` */
  async retryQueue(queue: string, options?: FollowOptions): Promise<api.Progress> {
    return this.transport.follow({ method: "POST", path: `/v1/queues/${segment(queue)}/retry` }, options);
  }

  /** Count how many of the latest requests to a queue's URL succeeded. `GET /v1/queues/{queue}/success` */
  async successRate(queue: string, options?: CallOptions): Promise<api.SuccessRate> {
    return this.transport.json({ method: "GET", path: `/v1/queues/${segment(queue)}/success` }, options);
  }

  /** List schedules, by name. `GET /v1/schedules` */
  async listSchedules(query?: operations["list-schedules"]["parameters"]["query"], options?: CallOptions): Promise<api.PageSchedule> {
    return this.transport.json({ method: "GET", path: `/v1/schedules`, query }, options);
  }

  /** Every item of {@link listSchedules}. Each page is fetched when it is reached. */
  iterSchedules(query?: operations["list-schedules"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Schedule, void> {
    return paginate((cursor) => this.listSchedules({ ...query, cursor }, options), query?.cursor);
  }

  /** Delete a schedule, and leave the jobs that it has added. `DELETE /v1/schedules/{name}` */
  async deleteSchedule(name: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/schedules/${segment(name)}` }, options);
  }

  /** Get a schedule. `GET /v1/schedules/{name}` */
  async getSchedule(name: string, options?: CallOptions): Promise<api.Schedule> {
    return this.transport.json({ method: "GET", path: `/v1/schedules/${segment(name)}` }, options);
  }

  /** Create a schedule, or replace its options. `PUT /v1/schedules/{name}` */
  async putSchedule(name: string, body: api.ScheduleOptions, options?: CallOptions): Promise<api.Schedule> {
    return this.transport.json({ method: "PUT", path: `/v1/schedules/${segment(name)}`, body }, options);
  }

  /** Stop a schedule's ticks. `POST /v1/schedules/{name}/pause` */
  async pauseSchedule(name: string, options?: CallOptions): Promise<api.Schedule> {
    return this.transport.json({ method: "POST", path: `/v1/schedules/${segment(name)}/pause` }, options);
  }

  /** Undo a schedule's pause, from its next tick on. `POST /v1/schedules/{name}/resume` */
  async resumeSchedule(name: string, options?: CallOptions): Promise<api.Schedule> {
    return this.transport.json({ method: "POST", path: `/v1/schedules/${segment(name)}/resume` }, options);
  }

  /** Add a schedule's job now, and leave its ticks as they are. `POST /v1/schedules/{name}/run` */
  async runSchedule(name: string, options?: CallOptions): Promise<api.ScheduleRun> {
    return this.transport.json({ method: "POST", path: `/v1/schedules/${segment(name)}/run` }, options);
  }

  /** List sources. `GET /v1/sources` */
  async listSources(query?: operations["list-sources"]["parameters"]["query"], options?: CallOptions): Promise<api.PageSource> {
    return this.transport.json({ method: "GET", path: `/v1/sources`, query }, options);
  }

  /** Every item of {@link listSources}. Each page is fetched when it is reached. */
  iterSources(query?: operations["list-sources"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Source, void> {
    return paginate((cursor) => this.listSources({ ...query, cursor }, options), query?.cursor);
  }

  /** Delete a source and its queue, and drop the unfinished deliveries. `DELETE /v1/sources/{name}` */
  async deleteSource(name: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/sources/${segment(name)}` }, options);
  }

  /** Get a source. `GET /v1/sources/{name}` */
  async getSource(name: string, options?: CallOptions): Promise<api.Source> {
    return this.transport.json({ method: "GET", path: `/v1/sources/${segment(name)}` }, options);
  }

  /** Create a source and its queue, or replace their options. `PUT /v1/sources/{name}` */
  async putSource(name: string, body: api.SourceOptions, options?: CallOptions): Promise<api.Source> {
    return this.transport.json({ method: "PUT", path: `/v1/sources/${segment(name)}`, body }, options);
  }

  /** Give a source a new secret. `POST /v1/sources/{name}/rotate` */
  async rotateSourceSecret(name: string, body: api.SourceRotation, options?: CallOptions): Promise<api.Source> {
    return this.transport.json({ method: "POST", path: `/v1/sources/${segment(name)}/rotate`, body }, options);
  }

  /** See what needs attention, where work is waiting, and how the schema and the reaper stand. `GET /v1/status` */
  async status(options?: CallOptions): Promise<api.Overview> {
    return this.transport.json({ method: "GET", path: `/v1/status` }, options);
  }

  /** List subscriptions, oldest first. `GET /v1/subscriptions` */
  async listSubscriptions(query?: operations["list-subscriptions"]["parameters"]["query"], options?: CallOptions): Promise<api.PageSubscription> {
    return this.transport.json({ method: "GET", path: `/v1/subscriptions`, query }, options);
  }

  /** Every item of {@link listSubscriptions}. Each page is fetched when it is reached. */
  iterSubscriptions(query?: operations["list-subscriptions"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Subscription, void> {
    return paginate((cursor) => this.listSubscriptions({ ...query, cursor }, options), query?.cursor);
  }

  /** Subscribe to outbox events, or to sources. `POST /v1/subscriptions` */
  async createSubscription(body: api.SubscriptionOptions, options?: CallOptions): Promise<api.Subscription> {
    return this.transport.json({ method: "POST", path: `/v1/subscriptions`, body }, options);
  }

  /** Delete a subscription and its queue, and drop what is unsent. `DELETE /v1/subscriptions/{id}` */
  async deleteSubscription(id: string, options?: CallOptions): Promise<void> {
    return this.transport.send({ method: "DELETE", path: `/v1/subscriptions/${segment(id)}` }, options);
  }

  /** Get a subscription. `GET /v1/subscriptions/{id}` */
  async getSubscription(id: string, options?: CallOptions): Promise<api.Subscription> {
    return this.transport.json({ method: "GET", path: `/v1/subscriptions/${segment(id)}` }, options);
  }

  /** Change the members that are given; null restores a default. `PATCH /v1/subscriptions/{id}` */
  async updateSubscription(id: string, body?: api.SubscriptionChange, options?: CallOptions): Promise<api.Subscription> {
    return this.transport.json({ method: "PATCH", path: `/v1/subscriptions/${segment(id)}`, body }, options);
  }

  /** Give a subscription past events from history. `POST /v1/subscriptions/{id}/backfill` */
  async backfill(id: string, body: api.Backfill, options?: FollowOptions): Promise<api.Progress> {
    return this.transport.follow({ method: "POST", path: `/v1/subscriptions/${segment(id)}/backfill`, body }, options);
  }

  /** Enable and resume a subscription, and send all that failed, was missed or is waiting. `POST /v1/subscriptions/{id}/recover` */
  async recover(id: string, options?: FollowOptions): Promise<api.Progress> {
    return this.transport.follow({ method: "POST", path: `/v1/subscriptions/${segment(id)}/recover` }, options);
  }

  /** Give a subscription a new secret, which the answer holds. `POST /v1/subscriptions/{id}/rotate` */
  async rotateSecret(id: string, body?: api.Rotation, options?: CallOptions): Promise<api.Subscription> {
    return this.transport.json({ method: "POST", path: `/v1/subscriptions/${segment(id)}/rotate`, body }, options);
  }

  /** Send one event now; a receiver's refusal is an outcome, not an error. `POST /v1/subscriptions/{id}/test` */
  async testSubscription(id: string, body?: api.TestEvent, options?: CallOptions): Promise<api.Attempt> {
    return this.transport.json({ method: "POST", path: `/v1/subscriptions/${segment(id)}/test`, body }, options);
  }

  /** List the tenants that have limits of their own. `GET /v1/tenants` */
  async listTenants(query?: operations["list-tenants"]["parameters"]["query"], options?: CallOptions): Promise<api.PageTenant> {
    return this.transport.json({ method: "GET", path: `/v1/tenants`, query }, options);
  }

  /** Every item of {@link listTenants}. Each page is fetched when it is reached. */
  iterTenants(query?: operations["list-tenants"]["parameters"]["query"], options?: CallOptions): AsyncGenerator<api.Tenant, void> {
    return paginate((cursor) => this.listTenants({ ...query, cursor }, options), query?.cursor);
  }

  /** Get a tenant's own limits. `GET /v1/tenants/{name}` */
  async getTenant(name: string, options?: CallOptions): Promise<api.Tenant> {
    return this.transport.json({ method: "GET", path: `/v1/tenants/${segment(name)}` }, options);
  }

  /** Replace a tenant's own limits. `PUT /v1/tenants/{name}` */
  async putTenant(name: string, body: api.TenantLimits, options?: CallOptions): Promise<api.Tenant> {
    return this.transport.json({ method: "PUT", path: `/v1/tenants/${segment(name)}`, body }, options);
  }
}
