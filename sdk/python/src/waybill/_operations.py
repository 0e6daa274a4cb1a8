# Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.
from collections.abc import Callable, Iterator
from typing import Any, Unpack

from . import api
from ._transport import Transport, segment


class Operations:
    """A method for each operation of the HTTP API."""

    _transport: Transport

    def health(self, /) -> api.Status:
        """Check that the process is alive. GET /healthz"""
        answer: api.Status = self._transport.json("GET", "/healthz")
        return answer

    def metrics(self, /) -> bytes:
        """Get the metrics, for Prometheus. GET /metrics"""
        answer: bytes = self._transport.read("GET", "/metrics")
        return answer

    def readiness(self, /) -> api.Status:
        """Check that a webhook can be stored. GET /readyz"""
        answer: api.Status = self._transport.json("GET", "/readyz")
        return answer

    def activity(self, /, **query: Unpack[api.ActivityQuery]) -> api.Activity:
        """Get the numbers behind the console's charts. GET /v1/activity"""
        answer: api.Activity = self._transport.json("GET", "/v1/activity", query=query)
        return answer

    def list_audit(self, /, **query: Unpack[api.ListAuditQuery]) -> api.PageAuditEntry:
        """List administrative changes and logins, newest first. GET /v1/audit"""
        answer: api.PageAuditEntry = self._transport.json("GET", "/v1/audit", query=query)
        return answer

    def iter_audit(self, /, **query: Unpack[api.ListAuditQuery]) -> Iterator[api.AuditEntry]:
        """Every item of list_audit. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/audit", query)

    def describe_webhooks(self, /, **query: Unpack[api.DescribeWebhooksQuery]) -> Any:
        """Get the catalogue as the webhooks of an OpenAPI 3.1 document. GET /v1/catalogue/openapi"""
        answer: Any = self._transport.json("GET", "/v1/catalogue/openapi", query=query)
        return answer

    def list_concerns(self, /, **query: Unpack[api.ListConcernsQuery]) -> api.PageConcern:
        """List what needs attention, the worst first. GET /v1/concerns"""
        answer: api.PageConcern = self._transport.json("GET", "/v1/concerns", query=query)
        return answer

    def iter_concerns(self, /, **query: Unpack[api.ListConcernsQuery]) -> Iterator[api.Concern]:
        """Every item of list_concerns. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/concerns", query)

    def list_consumers(self, /, **query: Unpack[api.ListConsumersQuery]) -> api.PageConsumer:
        """List consumers with their lag. GET /v1/consumers"""
        answer: api.PageConsumer = self._transport.json("GET", "/v1/consumers", query=query)
        return answer

    def iter_consumers(self, /, **query: Unpack[api.ListConsumersQuery]) -> Iterator[api.Consumer]:
        """Every item of list_consumers. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/consumers", query)

    def delete_consumer(self, name: str, /) -> None:
        """Unregister a consumer. DELETE /v1/consumers/{name}"""
        self._transport.send("DELETE", f"/v1/consumers/{segment(name)}")

    def get_consumer(self, name: str, /) -> api.Consumer:
        """Get a consumer with its lag. GET /v1/consumers/{name}"""
        answer: api.Consumer = self._transport.json("GET", f"/v1/consumers/{segment(name)}")
        return answer

    def put_consumer(self, name: str, /, **body: Unpack[api.ConsumerOptions]) -> api.Consumer:
        """Register a consumer, or change its options. PUT /v1/consumers/{name}"""
        answer: api.Consumer = self._transport.json("PUT", f"/v1/consumers/{segment(name)}", body=body)
        return answer

    def ack(self, name: str, /, **body: Unpack[api.Ack]) -> None:
        """Move the cursor, and end the lease. POST /v1/consumers/{name}/ack"""
        self._transport.send("POST", f"/v1/consumers/{segment(name)}/ack", body=body)

    def claim_events(self, name: str, /, **body: Unpack[api.ClaimOptions]) -> api.EventBatch:
        """Lease a consumer, and get its next events. POST /v1/consumers/{name}/claim"""
        answer: api.EventBatch = self._transport.json("POST", f"/v1/consumers/{segment(name)}/claim", body=body)
        return answer

    def extend_events(self, name: str, /, **body: Unpack[api.Extension]) -> None:
        """Extend the lease on a consumer. POST /v1/consumers/{name}/extend"""
        self._transport.send("POST", f"/v1/consumers/{segment(name)}/extend", body=body)

    def fail_events(self, name: str, /, **body: Unpack[api.Failure]) -> None:
        """Report that the events failed. POST /v1/consumers/{name}/fail"""
        self._transport.send("POST", f"/v1/consumers/{segment(name)}/fail", body=body)

    def release_events(self, name: str, /, **body: Unpack[api.Release]) -> None:
        """End the lease without using up an attempt. POST /v1/consumers/{name}/release"""
        self._transport.send("POST", f"/v1/consumers/{segment(name)}/release", body=body)

    def seek(self, name: str, /, **body: Unpack[api.Seek]) -> api.Consumer:
        """Put the cursor at a position or a time. POST /v1/consumers/{name}/seek"""
        answer: api.Consumer = self._transport.json("POST", f"/v1/consumers/{segment(name)}/seek", body=body)
        return answer

    def list_deliveries(self, /, **query: Unpack[api.ListDeliveriesQuery]) -> api.PageDelivery:
        """List deliveries, queue by queue and oldest first. GET /v1/deliveries"""
        answer: api.PageDelivery = self._transport.json("GET", "/v1/deliveries", query=query)
        return answer

    def iter_deliveries(self, /, **query: Unpack[api.ListDeliveriesQuery]) -> Iterator[api.Delivery]:
        """Every item of list_deliveries. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/deliveries", query)

    def complete_many(self, /, **body: Unpack[api.BatchLease]) -> api.Results:
        """Complete up to 1000 deliveries. POST /v1/deliveries/complete"""
        answer: api.Results = self._transport.json("POST", "/v1/deliveries/complete", body=body)
        return answer

    def extend_many(self, /, **body: Unpack[api.BatchExtension]) -> api.Results:
        """Extend up to 1000 leases. POST /v1/deliveries/extend"""
        answer: api.Results = self._transport.json("POST", "/v1/deliveries/extend", body=body)
        return answer

    def fail_many(self, /, **body: Unpack[api.BatchBatchFailure]) -> api.Results:
        """Record up to 1000 failed attempts. POST /v1/deliveries/fail"""
        answer: api.Results = self._transport.json("POST", "/v1/deliveries/fail", body=body)
        return answer

    def release_many(self, /, **body: Unpack[api.BatchRelease]) -> api.Results:
        """Give up to 1000 deliveries back. POST /v1/deliveries/release"""
        answer: api.Results = self._transport.json("POST", "/v1/deliveries/release", body=body)
        return answer

    def get_delivery(self, id: str, /) -> api.Delivery:
        """Inspect a delivery and its attempts. GET /v1/deliveries/{id}"""
        answer: api.Delivery = self._transport.json("GET", f"/v1/deliveries/{segment(id)}")
        return answer

    def cancel(self, id: str, /) -> api.Delivery:
        """Drop an unfinished delivery. POST /v1/deliveries/{id}/cancel"""
        answer: api.Delivery = self._transport.json("POST", f"/v1/deliveries/{segment(id)}/cancel")
        return answer

    def complete(self, id: str, /, **body: Unpack[api.Token]) -> None:
        """Record that a delivery is done. POST /v1/deliveries/{id}/complete"""
        self._transport.send("POST", f"/v1/deliveries/{segment(id)}/complete", body=body)

    def discard(self, id: str, /) -> api.Delivery:
        """Take a dead letter off the list. POST /v1/deliveries/{id}/discard"""
        answer: api.Delivery = self._transport.json("POST", f"/v1/deliveries/{segment(id)}/discard")
        return answer

    def extend(self, id: str, /, **body: Unpack[api.Extension]) -> None:
        """Extend a lease. POST /v1/deliveries/{id}/extend"""
        self._transport.send("POST", f"/v1/deliveries/{segment(id)}/extend", body=body)

    def fail(self, id: str, /, **body: Unpack[api.Failure]) -> None:
        """Record a failed attempt. POST /v1/deliveries/{id}/fail"""
        self._transport.send("POST", f"/v1/deliveries/{segment(id)}/fail", body=body)

    def set_progress(self, id: str, /, **body: Unpack[api.ProgressReport]) -> None:
        """Report how far a leased job has got. POST /v1/deliveries/{id}/progress"""
        self._transport.send("POST", f"/v1/deliveries/{segment(id)}/progress", body=body)

    def release(self, id: str, /, **body: Unpack[api.Release]) -> None:
        """Give a delivery back without using up an attempt. POST /v1/deliveries/{id}/release"""
        self._transport.send("POST", f"/v1/deliveries/{segment(id)}/release", body=body)

    def replay(self, id: str, /) -> api.Delivery:
        """Queue a finished delivery's event again, as a new delivery. POST /v1/deliveries/{id}/replay"""
        answer: api.Delivery = self._transport.json("POST", f"/v1/deliveries/{segment(id)}/replay")
        return answer

    def retry(self, id: str, /) -> api.Delivery:
        """End a delivery's wait for its next attempt. POST /v1/deliveries/{id}/retry"""
        answer: api.Delivery = self._transport.json("POST", f"/v1/deliveries/{segment(id)}/retry")
        return answer

    def list_erasures(self, /, **query: Unpack[api.ListErasuresQuery]) -> api.PageErasure:
        """List erasures, newest first. GET /v1/erasures"""
        answer: api.PageErasure = self._transport.json("GET", "/v1/erasures", query=query)
        return answer

    def iter_erasures(self, /, **query: Unpack[api.ListErasuresQuery]) -> Iterator[api.Erasure]:
        """Every item of list_erasures. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/erasures", query)

    def erase(self, /, **body: Unpack[api.ErasureOptions]) -> api.Erasure:
        """Erase the events of a tenant or a subject, or one event. POST /v1/erasures"""
        answer: api.Erasure = self._transport.json("POST", "/v1/erasures", body=body)
        return answer

    def get_erasure(self, id: str, /) -> api.Erasure:
        """See how far an erasure has got. GET /v1/erasures/{id}"""
        answer: api.Erasure = self._transport.json("GET", f"/v1/erasures/{segment(id)}")
        return answer

    def resume_erasure(self, id: str, /) -> api.Erasure:
        """Go on with an erasure for up to 10 seconds, without waiting for the reaper. POST /v1/erasures/{id}/resume"""
        answer: api.Erasure = self._transport.json("POST", f"/v1/erasures/{segment(id)}/resume")
        return answer

    def list_event_types(self, /, **query: Unpack[api.ListEventTypesQuery]) -> api.PageEventType:
        """List the catalogue of event types, by name. GET /v1/event-types"""
        answer: api.PageEventType = self._transport.json("GET", "/v1/event-types", query=query)
        return answer

    def iter_event_types(self, /, **query: Unpack[api.ListEventTypesQuery]) -> Iterator[api.EventType]:
        """Every item of list_event_types. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/event-types", query)

    def delete_event_type(self, type: str, /) -> None:
        """Take an event type out of the catalogue. DELETE /v1/event-types/{type}"""
        self._transport.send("DELETE", f"/v1/event-types/{segment(type)}")

    def get_event_type(self, type: str, /) -> api.EventType:
        """Get an event type from the catalogue. GET /v1/event-types/{type}"""
        answer: api.EventType = self._transport.json("GET", f"/v1/event-types/{segment(type)}")
        return answer

    def put_event_type(self, type: str, /, **body: Unpack[api.EventTypeOptions]) -> api.EventType:
        """Add an event type to the catalogue, or replace all that it says of one. PUT /v1/event-types/{type}"""
        answer: api.EventType = self._transport.json("PUT", f"/v1/event-types/{segment(type)}", body=body)
        return answer

    def list_events(self, /, **query: Unpack[api.ListEventsQuery]) -> api.History:
        """List outbox events in the order of their positions; the cursor is a position. GET /v1/events"""
        answer: api.History = self._transport.json("GET", "/v1/events", query=query)
        return answer

    def iter_events(self, /, **query: Unpack[api.ListEventsQuery]) -> Iterator[api.Event]:
        """Every item of list_events. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/events", query)

    def search_events(self, /, **query: Unpack[api.SearchEventsQuery]) -> api.PageSummary:
        """List webhooks, jobs and outbox events, newest first and without their payloads. GET /v1/events/search"""
        answer: api.PageSummary = self._transport.json("GET", "/v1/events/search", query=query)
        return answer

    def iter_search_events(self, /, **query: Unpack[api.SearchEventsQuery]) -> Iterator[api.Summary]:
        """Every item of search_events. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/events/search", query)

    def get_event(self, id: str, /, **query: Unpack[api.GetEventQuery]) -> api.Event:
        """Get an event. GET /v1/events/{id}"""
        answer: api.Event = self._transport.json("GET", f"/v1/events/{segment(id)}", query=query)
        return answer

    def get_payload(self, id: str, /) -> bytes:
        """Get the exact bytes of an event's payload. GET /v1/events/{id}/payload"""
        answer: bytes = self._transport.read("GET", f"/v1/events/{segment(id)}/payload")
        return answer

    def explain(self, /, **query: Unpack[api.ExplainQuery]) -> api.PageExplanation:
        """Say where an event is, and why, with one item for each event that has the id. GET /v1/explain"""
        answer: api.PageExplanation = self._transport.json("GET", "/v1/explain", query=query)
        return answer

    def get_job(self, id: str, /, **query: Unpack[api.GetJobQuery]) -> api.Job:
        """See how a job stands, or wait for its result. GET /v1/jobs/{id}"""
        answer: api.Job = self._transport.json("GET", f"/v1/jobs/{segment(id)}", query=query)
        return answer

    def list_keys(self, /, **query: Unpack[api.ListKeysQuery]) -> api.PageKey:
        """List API keys, revoked ones too. GET /v1/keys"""
        answer: api.PageKey = self._transport.json("GET", "/v1/keys", query=query)
        return answer

    def iter_keys(self, /, **query: Unpack[api.ListKeysQuery]) -> Iterator[api.Key]:
        """Every item of list_keys. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/keys", query)

    def create_key(self, /, **body: Unpack[api.KeyOptions]) -> api.Key:
        """Make an API key, whose token is shown this once. POST /v1/keys"""
        answer: api.Key = self._transport.json("POST", "/v1/keys", body=body)
        return answer

    def revoke_key(self, id: str, /) -> None:
        """Revoke an API key. DELETE /v1/keys/{id}"""
        self._transport.send("DELETE", f"/v1/keys/{segment(id)}")

    def get_key(self, id: str, /) -> api.Key:
        """Get an API key. GET /v1/keys/{id}"""
        answer: api.Key = self._transport.json("GET", f"/v1/keys/{segment(id)}")
        return answer

    def list_rejected(self, /, **query: Unpack[api.ListRejectedQuery]) -> api.PageRejected:
        """List the staged rows that were set aside. GET /v1/outbox/rejected"""
        answer: api.PageRejected = self._transport.json("GET", "/v1/outbox/rejected", query=query)
        return answer

    def iter_rejected(self, /, **query: Unpack[api.ListRejectedQuery]) -> Iterator[api.Rejected]:
        """Every item of list_rejected. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/outbox/rejected", query)

    def delete_rejected(self, id: str, /) -> None:
        """Remove a row that was set aside. DELETE /v1/outbox/rejected/{id}"""
        self._transport.send("DELETE", f"/v1/outbox/rejected/{segment(id)}")

    def create_portal_link(self, /, **body: Unpack[api.PortalLinkOptions]) -> api.PortalLink:
        """Make a short-lived link that logs a tenant's customer in to the portal. POST /v1/portal/links"""
        answer: api.PortalLink = self._transport.json("POST", "/v1/portal/links", body=body)
        return answer

    def end_sessions(self, /, **body: Unpack[api.PortalLogout]) -> None:
        """End all of a tenant's links and sessions. POST /v1/portal/logout"""
        self._transport.send("POST", "/v1/portal/logout", body=body)

    def preview(self, /, **body: Unpack[api.PreviewOptions]) -> api.Preview:
        """Try a filter and a transformation on recent events, and store nothing. POST /v1/previews"""
        answer: api.Preview = self._transport.json("POST", "/v1/previews", body=body)
        return answer

    def list_queues(self, /, **query: Unpack[api.ListQueuesQuery]) -> api.PageQueue:
        """List queues. GET /v1/queues"""
        answer: api.PageQueue = self._transport.json("GET", "/v1/queues", query=query)
        return answer

    def iter_queues(self, /, **query: Unpack[api.ListQueuesQuery]) -> Iterator[api.Queue]:
        """Every item of list_queues. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/queues", query)

    def delete_queue(self, queue: str, /) -> None:
        """Delete a queue and whatever feeds it, and drop the unfinished deliveries. DELETE /v1/queues/{queue}"""
        self._transport.send("DELETE", f"/v1/queues/{segment(queue)}")

    def get_queue(self, queue: str, /) -> api.Queue:
        """Get a queue. GET /v1/queues/{queue}"""
        answer: api.Queue = self._transport.json("GET", f"/v1/queues/{segment(queue)}")
        return answer

    def list_attempts(self, queue: str, /, **query: Unpack[api.ListAttemptsQuery]) -> api.PageAttempt:
        """List a queue's attempts, newest first. GET /v1/queues/{queue}/attempts"""
        answer: api.PageAttempt = self._transport.json("GET", f"/v1/queues/{segment(queue)}/attempts", query=query)
        return answer

    def iter_attempts(self, queue: str, /, **query: Unpack[api.ListAttemptsQuery]) -> Iterator[api.Attempt]:
        """Every item of list_attempts. Each page is fetched when it is reached."""
        return self._transport.paginate(f"/v1/queues/{segment(queue)}/attempts", query)

    def claim(self, queue: str, /, **body: Unpack[api.ClaimOptions]) -> api.Claim:
        """Lease the next pending deliveries. POST /v1/queues/{queue}/claim"""
        answer: api.Claim = self._transport.json("POST", f"/v1/queues/{segment(queue)}/claim", body=body)
        return answer

    def count_deliveries(self, queue: str, /) -> api.Counts:
        """Count a queue's unfinished deliveries and dead letters, each up to 10,000. GET /v1/queues/{queue}/counts"""
        answer: api.Counts = self._transport.json("GET", f"/v1/queues/{segment(queue)}/counts")
        return answer

    def discard_dead_letters(self, queue: str, /, on_progress: Callable[[api.Progress], object] | None = None, **body: Unpack[api.Replay]) -> api.Progress:
        """Take a queue's dead letters in a time range off the list. POST /v1/queues/{queue}/discard"""
        answer: api.Progress = self._transport.follow("POST", f"/v1/queues/{segment(queue)}/discard", on_progress, body=body)
        return answer

    def pause_queue(self, queue: str, /) -> api.Queue:
        """Make a queue hand nothing out, while it still takes events. POST /v1/queues/{queue}/pause"""
        answer: api.Queue = self._transport.json("POST", f"/v1/queues/{segment(queue)}/pause")
        return answer

    def replay_dead_letters(self, queue: str, /, on_progress: Callable[[api.Progress], object] | None = None, **body: Unpack[api.Replay]) -> api.Progress:
        """Replay a queue's dead letters in a time range. POST /v1/queues/{queue}/replay"""
        answer: api.Progress = self._transport.follow("POST", f"/v1/queues/{segment(queue)}/replay", on_progress, body=body)
        return answer

    def resume_queue(self, queue: str, /) -> api.Queue:
        """Undo a pause, and end a hold. POST /v1/queues/{queue}/resume"""
        answer: api.Queue = self._transport.json("POST", f"/v1/queues/{segment(queue)}/resume")
        return answer

    def retry_queue(self, queue: str, /, on_progress: Callable[[api.Progress], object] | None = None) -> api.Progress:
        """Retry now all that has failed and is waiting, and end a hold. POST /v1/queues/{queue}/retry"""
        answer: api.Progress = self._transport.follow("POST", f"/v1/queues/{segment(queue)}/retry", on_progress)
        return answer

    def success_rate(self, queue: str, /) -> api.SuccessRate:
        """Count how many of the latest requests to a queue's URL succeeded. GET /v1/queues/{queue}/success"""
        answer: api.SuccessRate = self._transport.json("GET", f"/v1/queues/{segment(queue)}/success")
        return answer

    def list_schedules(self, /, **query: Unpack[api.ListSchedulesQuery]) -> api.PageSchedule:
        """List schedules, by name. GET /v1/schedules"""
        answer: api.PageSchedule = self._transport.json("GET", "/v1/schedules", query=query)
        return answer

    def iter_schedules(self, /, **query: Unpack[api.ListSchedulesQuery]) -> Iterator[api.Schedule]:
        """Every item of list_schedules. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/schedules", query)

    def delete_schedule(self, name: str, /) -> None:
        """Delete a schedule, and leave the jobs that it has added. DELETE /v1/schedules/{name}"""
        self._transport.send("DELETE", f"/v1/schedules/{segment(name)}")

    def get_schedule(self, name: str, /) -> api.Schedule:
        """Get a schedule. GET /v1/schedules/{name}"""
        answer: api.Schedule = self._transport.json("GET", f"/v1/schedules/{segment(name)}")
        return answer

    def put_schedule(self, name: str, /, **body: Unpack[api.ScheduleOptions]) -> api.Schedule:
        """Create a schedule, or replace its options. PUT /v1/schedules/{name}"""
        answer: api.Schedule = self._transport.json("PUT", f"/v1/schedules/{segment(name)}", body=body)
        return answer

    def pause_schedule(self, name: str, /) -> api.Schedule:
        """Stop a schedule's ticks. POST /v1/schedules/{name}/pause"""
        answer: api.Schedule = self._transport.json("POST", f"/v1/schedules/{segment(name)}/pause")
        return answer

    def resume_schedule(self, name: str, /) -> api.Schedule:
        """Undo a schedule's pause, from its next tick on. POST /v1/schedules/{name}/resume"""
        answer: api.Schedule = self._transport.json("POST", f"/v1/schedules/{segment(name)}/resume")
        return answer

    def run_schedule(self, name: str, /) -> api.ScheduleRun:
        """Add a schedule's job now, and leave its ticks as they are. POST /v1/schedules/{name}/run"""
        answer: api.ScheduleRun = self._transport.json("POST", f"/v1/schedules/{segment(name)}/run")
        return answer

    def list_sources(self, /, **query: Unpack[api.ListSourcesQuery]) -> api.PageSource:
        """List sources. GET /v1/sources"""
        answer: api.PageSource = self._transport.json("GET", "/v1/sources", query=query)
        return answer

    def iter_sources(self, /, **query: Unpack[api.ListSourcesQuery]) -> Iterator[api.Source]:
        """Every item of list_sources. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/sources", query)

    def delete_source(self, name: str, /) -> None:
        """Delete a source and its queue, and drop the unfinished deliveries. DELETE /v1/sources/{name}"""
        self._transport.send("DELETE", f"/v1/sources/{segment(name)}")

    def get_source(self, name: str, /) -> api.Source:
        """Get a source. GET /v1/sources/{name}"""
        answer: api.Source = self._transport.json("GET", f"/v1/sources/{segment(name)}")
        return answer

    def put_source(self, name: str, /, **body: Unpack[api.SourceOptions]) -> api.Source:
        """Create a source and its queue, or replace their options. PUT /v1/sources/{name}"""
        answer: api.Source = self._transport.json("PUT", f"/v1/sources/{segment(name)}", body=body)
        return answer

    def rotate_source_secret(self, name: str, /, **body: Unpack[api.SourceRotation]) -> api.Source:
        """Give a source a new secret. POST /v1/sources/{name}/rotate"""
        answer: api.Source = self._transport.json("POST", f"/v1/sources/{segment(name)}/rotate", body=body)
        return answer

    def status(self, /) -> api.Overview:
        """See what needs attention, where work is waiting, and how the schema and the reaper stand. GET /v1/status"""
        answer: api.Overview = self._transport.json("GET", "/v1/status")
        return answer

    def list_subscriptions(self, /, **query: Unpack[api.ListSubscriptionsQuery]) -> api.PageSubscription:
        """List subscriptions, oldest first. GET /v1/subscriptions"""
        answer: api.PageSubscription = self._transport.json("GET", "/v1/subscriptions", query=query)
        return answer

    def iter_subscriptions(self, /, **query: Unpack[api.ListSubscriptionsQuery]) -> Iterator[api.Subscription]:
        """Every item of list_subscriptions. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/subscriptions", query)

    def create_subscription(self, /, **body: Unpack[api.SubscriptionOptions]) -> api.Subscription:
        """Subscribe to outbox events, or to sources. POST /v1/subscriptions"""
        answer: api.Subscription = self._transport.json("POST", "/v1/subscriptions", body=body)
        return answer

    def delete_subscription(self, id: str, /) -> None:
        """Delete a subscription and its queue, and drop what is unsent. DELETE /v1/subscriptions/{id}"""
        self._transport.send("DELETE", f"/v1/subscriptions/{segment(id)}")

    def get_subscription(self, id: str, /) -> api.Subscription:
        """Get a subscription. GET /v1/subscriptions/{id}"""
        answer: api.Subscription = self._transport.json("GET", f"/v1/subscriptions/{segment(id)}")
        return answer

    def update_subscription(self, id: str, /, **body: Unpack[api.SubscriptionChange]) -> api.Subscription:
        """Change the members that are given; null restores a default. PATCH /v1/subscriptions/{id}"""
        answer: api.Subscription = self._transport.json("PATCH", f"/v1/subscriptions/{segment(id)}", body=body)
        return answer

    def backfill(self, id: str, /, on_progress: Callable[[api.Progress], object] | None = None, **body: Unpack[api.Backfill]) -> api.Progress:
        """Give a subscription past events from history. POST /v1/subscriptions/{id}/backfill"""
        answer: api.Progress = self._transport.follow("POST", f"/v1/subscriptions/{segment(id)}/backfill", on_progress, body=body)
        return answer

    def recover(self, id: str, /, on_progress: Callable[[api.Progress], object] | None = None) -> api.Progress:
        """Enable and resume a subscription, and send all that failed, was missed or is waiting. POST
        /v1/subscriptions/{id}/recover"""
        answer: api.Progress = self._transport.follow("POST", f"/v1/subscriptions/{segment(id)}/recover", on_progress)
        return answer

    def rotate_secret(self, id: str, /, **body: Unpack[api.Rotation]) -> api.Subscription:
        """Give a subscription a new secret, which the answer holds. POST /v1/subscriptions/{id}/rotate"""
        answer: api.Subscription = self._transport.json("POST", f"/v1/subscriptions/{segment(id)}/rotate", body=body)
        return answer

    def test_subscription(self, id: str, /, **body: Unpack[api.TestEvent]) -> api.Attempt:
        """Send one event now; a receiver's refusal is an outcome, not an error. POST /v1/subscriptions/{id}/test"""
        answer: api.Attempt = self._transport.json("POST", f"/v1/subscriptions/{segment(id)}/test", body=body)
        return answer

    def list_tenants(self, /, **query: Unpack[api.ListTenantsQuery]) -> api.PageTenant:
        """List the tenants that have limits of their own. GET /v1/tenants"""
        answer: api.PageTenant = self._transport.json("GET", "/v1/tenants", query=query)
        return answer

    def iter_tenants(self, /, **query: Unpack[api.ListTenantsQuery]) -> Iterator[api.Tenant]:
        """Every item of list_tenants. Each page is fetched when it is reached."""
        return self._transport.paginate("/v1/tenants", query)

    def get_tenant(self, name: str, /) -> api.Tenant:
        """Get a tenant's own limits. GET /v1/tenants/{name}"""
        answer: api.Tenant = self._transport.json("GET", f"/v1/tenants/{segment(name)}")
        return answer

    def put_tenant(self, name: str, /, **body: Unpack[api.TenantLimits]) -> api.Tenant:
        """Replace a tenant's own limits. PUT /v1/tenants/{name}"""
        answer: api.Tenant = self._transport.json("PUT", f"/v1/tenants/{segment(name)}", body=body)
        return answer
