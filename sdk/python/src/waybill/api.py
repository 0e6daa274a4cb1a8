# Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.
"""The requests and answers of the HTTP API. Times are RFC 3339 text, and durations text such as 250ms or 7d."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict


class Ack(TypedDict):
    keep_lease: NotRequired[bool]
    """Record progress, and go on holding the consumer."""
    position: NotRequired[int]
    """That of the last event that is done. The default is the last that was handed out."""
    token: str


class Activity(TypedDict):
    step: str
    steps: list[Step]
    """Oldest first."""


class Attempt(TypedDict):
    delivery_id: NotRequired[str]
    duration_ms: NotRequired[float]
    """Of the request, if one was made."""
    ended_at: str
    error: str
    number: int
    outcome: Literal['succeeded', 'failed', 'expired', 'overdue', 'filtered']
    """succeeded, failed, expired or overdue."""
    response: NotRequired[str]
    """The first KiB of the response's body, if that is text."""
    response_base64: NotRequired[str]
    """The same, if it is not."""
    status: NotRequired[int]
    """Of the response, if there was one."""


class AuditEntry(TypedDict):
    action: str
    """A noun and a verb, like subscription.update."""
    actor: str
    """A key's id, admin, oidc:SUBJECT, link_N, user:NAME or, if there was nobody, the same as via."""
    actor_name: NotRequired[str]
    address: NotRequired[str]
    """The peer's, which behind a proxy is the proxy's."""
    detail: NotRequired[str]
    """It names the options that changed, and has no secret."""
    id: str
    target: NotRequired[str]
    tenant: NotRequired[str]
    time: str
    via: str
    """api, console, portal, cli, configuration, program or sender."""


class Backfill(TypedDict):
    resend_before: NotRequired[str]
    """Also send those that the subscription last had before this time."""
    since: str
    """Events that were created at this time or later."""
    until: NotRequired[str]
    """And before this one."""


class Backlog(TypedDict):
    at_least: NotRequired[list[Literal['pending', 'leased', 'scheduled', 'blocked', 'completed', 'dead', 'superseded', 'dropped']] | None]
    """The states whose count stopped early."""
    counts: Counts
    held_reason: NotRequired[str]
    oldest_wait_seconds: float
    """How long the oldest pending delivery has been pending."""
    paused: NotRequired[bool]
    queue: NotRequired[str]
    tenant: NotRequired[str]


class BatchBatchFailure(TypedDict):
    deliveries: list[BatchFailure]


class BatchExtension(TypedDict):
    deliveries: list[Lease]
    lease: NotRequired[str]
    """From now, up to 24h. The default is 30s."""


class BatchFailure(TypedDict):
    error: NotRequired[str]
    id: str
    permanent: NotRequired[bool]
    retry_in: NotRequired[str]
    token: str


class BatchLease(TypedDict):
    deliveries: list[Lease]


class BatchRelease(TypedDict):
    delay: NotRequired[str]
    """Snooze for this long."""
    deliveries: list[Lease]


class Claim(TypedDict):
    deliveries: list[Claimed]


class ClaimOptions(TypedDict):
    format: NotRequired[Literal['native', 'base64', 'cloudevents']]
    """base64 gives every payload as payload_base64, JSON too."""
    lease: NotRequired[str]
    """Up to 24h. The default is 30s."""
    max: NotRequired[int]
    """From 1 to 1000. The default is 1 delivery, or 100 events."""
    max_bytes: NotRequired[int]
    """A lower byte budget than the server's. The first event is always taken."""
    wait: NotRequired[str]
    """How long to wait if there is nothing to claim, up to 5m."""


class Claimed(TypedDict):
    attempt: int
    """Counts from 1."""
    event: Event
    id: str
    lease_expires_at: str
    token: str


class Concern(TypedDict):
    dead_letters: NotRequired[int]
    """Up to 10,000."""
    error: NotRequired[str]
    """The last one."""
    kind: Literal['disabled', 'failing', 'held', 'late', 'dead', 'paused']
    """disabled, failing, held, late, dead or paused. A queue has at most one, and perhaps dead too."""
    label: str
    """A subscription's name, or else the queue's."""
    queue: str
    queue_kind: Literal['source', 'subscription', 'consumer']
    remedy: str
    """In words, which may change between releases."""
    since: str
    tenant: NotRequired[str]


class Consumer(TypedDict):
    attempts: int
    """Failures since the cursor last moved."""
    created_at: str
    event_types: list[str]
    filter: NotRequired[str]
    lag_events: int
    """How many events come after that, of any type."""
    lag_seconds: float
    """The age of the first of them."""
    last_error: NotRequired[str]
    leased_until: NotRequired[str]
    max_attempts: int
    max_backoff: str
    missed: int
    """Events that retention removed before it read them, since its last ack."""
    name: str
    paused: bool
    position: int
    """The last that it has dealt with."""
    queue: str
    """Holds its dead letters."""
    retry_at: NotRequired[str]
    seen_at: str


class ConsumerOptions(TypedDict):
    event_types: NotRequired[list[str] | None]
    """Types, prefixes such as invoice.*, or *. None means all."""
    filter: NotRequired[str]
    """CEL over event, like event.payload.amount > 1000. A missing field is no match."""
    from_start: NotRequired[bool]
    """Begin with the oldest event instead of the next. It does nothing to a consumer that exists."""
    max_attempts: NotRequired[int]
    """At first 10. If it is left out, it stays as it is."""
    max_backoff: NotRequired[str]
    """At first 10m. If it is left out, it stays as it is."""


class Counts(TypedDict):
    blocked: int
    dead: int
    """Dead letters that have not been replayed or discarded."""
    leased: int
    pending: int
    scheduled: int


class CustomProvider(TypedDict):
    algorithm: NotRequired[str]
    """sha256, which is the default, sha1 or sha512."""
    encoding: NotRequired[str]
    """hex, which is the default, or base64."""
    header: NotRequired[str]
    """Holds the signature or token. The default for token is Authorization, with the prefix Bearer."""
    id_header: NotRequired[str]
    """Holds the delivery id."""
    id_path: NotRequired[str]
    """Where the body has the delivery id."""
    prefix: NotRequired[str]
    """Stands before the signature or token, like sha256=."""
    separator: NotRequired[str]
    """Between that header's items. The default is a comma."""
    signed: NotRequired[str]
    """A template of what is signed, with {body} and perhaps {timestamp}, {id} and {url}. The default is {body}."""
    timestamp_format: NotRequired[str]
    """seconds, which is the default, milliseconds or iso8601."""
    timestamp_header: NotRequired[str]
    """Holds the signed time."""
    timestamp_prefix: NotRequired[str]
    """Stands before a time that is in the signature's header, like t=."""
    type_header: NotRequired[str]
    """Holds the event's type."""
    type_path: NotRequired[str]
    """Where the body has the event's type."""
    username: NotRequired[str]
    """For token: Basic authentication, with the secret as the password."""


class Delivery(TypedDict):
    attempt_log: NotRequired[list[Attempt]]
    """The requests that were made and the attempts that failed, oldest first. Only when one delivery is inspected."""
    attempts: int
    """Claims so far, less those that were released."""
    created_at: str
    discarded: NotRequired[bool]
    due_at: NotRequired[str]
    """When a scheduled delivery is due, or a lease expires."""
    erased: NotRequired[bool]
    """Its event has been erased, so it cannot be replayed."""
    event_id: str
    event_subject: NotRequired[str]
    event_type: str
    finished_at: NotRequired[str]
    held_reason: NotRequired[str]
    """Why the sender is holding its queue back."""
    id: str
    priority: NotRequired[int]
    queue: str
    queue_deleted: NotRequired[bool]
    replay_of: NotRequired[str]
    """The delivery whose place this one took."""
    replayed_by: NotRequired[str]
    """The delivery that took this one's place."""
    state: Literal['pending', 'leased', 'scheduled', 'blocked', 'completed', 'dead', 'superseded', 'dropped']


class Emitted(TypedDict):
    id: NotRequired[str]
    """For one event. A repeat gets that of the first."""
    ids: NotRequired[list[str]]
    """For a batch, in its order."""


class Enqueued(TypedDict):
    duplicate: bool
    id: str
    """The job's id, which is its event's. A duplicate gets that of the job which has the key."""
    replaced: NotRequired[bool]
    """It has superseded a waiting job."""
    requeued: NotRequired[bool]
    """The job that has the key had ended dead, and this repeat queued it again."""


class EnqueuedBatch(TypedDict):
    jobs: list[Enqueued]
    """One for each job, in the same order."""


class Erasure(TypedDict):
    archive_files: int
    """The files of the archive that still hold its data."""
    archives: NotRequired[list[str] | None]
    """The first 1,000 of them. A list leaves this out."""
    attempts: int
    """Records that have lost their errors and responses."""
    created_at: str
    done: bool
    """If not, the reaper goes on with it. A dry run that is not done has counted only a part."""
    dropped: int
    """Their unfinished deliveries."""
    events: int
    """They have become markers."""
    finished_at: NotRequired[str]
    id: NotRequired[str]
    """A dry run has none."""
    keys: NotRequired[int]
    """Likewise; revoke them."""
    note: NotRequired[str]
    rejected: int
    """Rows that had been set aside, and are gone."""
    subscriptions: NotRequired[int]
    """Those that a whole tenant still has. Delete them, and erase again."""


class ErasureOptions(TypedDict):
    dry_run: NotRequired[bool]
    """Only count."""
    event: NotRequired[str | None]
    """An event's id."""
    note: NotRequired[str]
    """It is kept, so it must not name the person."""
    subject: NotRequired[str | None]
    """With no tenant, it means the events that have none, such as webhooks and jobs."""
    tenant: NotRequired[str | None]
    """Alone, it also erases the tenant's name from what it has left behind."""


class ErrorDetail(TypedDict):
    location: NotRequired[str]
    """Where the error occurred, e.g. 'body.items[3].tags' or 'path.thing-id'"""
    message: NotRequired[str]
    """Error message text"""
    value: NotRequired[Any]
    """The value at the given location"""


class ErrorModel(TypedDict):
    code: NotRequired[Literal['already_completed', 'bad_signature', 'bad_token', 'conflict', 'forbidden', 'internal', 'invalid', 'lease_lost', 'locked', 'malformed', 'method_not_allowed', 'no_route', 'not_found', 'overloaded', 'rate_limited', 'shutting_down', 'starting', 'too_large', 'too_slow', 'unavailable', 'unsupported_encoding', 'unsupported_media_type']]
    """The kind of error. It keeps its meaning and its status in every release."""
    detail: NotRequired[str]
    """A human-readable explanation specific to this occurrence of the problem."""
    errors: NotRequired[list[ErrorDetail] | None]
    """Optional list of individual error details"""
    instance: NotRequired[str]
    """A URI reference that identifies the specific occurrence of the problem."""
    status: NotRequired[int]
    """HTTP status code"""
    title: NotRequired[str]
    """A short, human-readable summary of the problem type. This value should not change between occurrences of the
    error."""
    type: NotRequired[str]
    """A URI reference to human-readable documentation for the error."""


class Event(TypedDict):
    actor: NotRequired[str]
    content_hidden: NotRequired[bool]
    """The key has only the scope inspect, so the payload, metadata, headers and query are left out."""
    content_type: NotRequired[str]
    created_at: str
    erased_at: NotRequired[str]
    """Set if this is only the marker that an erasure has left. It then has no payload."""
    headers: NotRequired[dict[str, str]]
    """The provider's own headers, with names in lower case."""
    id: str
    idempotency_key: NotRequired[str]
    """Also a provider's delivery id, or a CloudEvent's id."""
    metadata: NotRequired[Any]
    occurred_at: NotRequired[str]
    payload: NotRequired[Any]
    """The body as it came, if it is JSON, or else the JSON in a form's payload field."""
    payload_base64: NotRequired[str]
    """The body, if there is no such JSON."""
    position: int | None
    """Null for a webhook or a job."""
    query: NotRequired[dict[str, list[str] | None]]
    """The parameters of a webhook's URL that its source keeps."""
    source: str
    subject: str
    tenant: str
    """Empty for a webhook."""
    type: str


class EventBatch(TypedDict):
    attempt: NotRequired[int]
    events: list[Event]
    lease_expires_at: NotRequired[str]
    missed: NotRequired[int]
    """Events that retention removed before this consumer read them, since its last ack."""
    redrive: NotRequired[bool]
    """The one event is a dead letter that was replayed, and so is out of order."""
    token: str
    """Empty if there are no events."""


class EventType(TypedDict):
    created_at: str
    deprecated: NotRequired[bool]
    description: NotRequired[str]
    """Up to 16 KiB."""
    example: NotRequired[Any]
    """A payload: any JSON value of up to 64 KiB."""
    internal: NotRequired[bool]
    """No subscription or key that has a tenant gets its events, or sees it here."""
    name: str
    schema: NotRequired[Any]
    """A JSON Schema of the payload: an object of up to 128 KiB. It can refer to nothing outside itself."""
    updated_at: str
    validated: NotRequired[bool]
    """An emit whose payload does not fit the schema is refused, and such a staged row is set aside."""


class EventTypeOptions(TypedDict):
    deprecated: NotRequired[bool]
    description: NotRequired[str]
    """Up to 16 KiB."""
    example: NotRequired[Any]
    """A payload: any JSON value of up to 64 KiB."""
    internal: NotRequired[bool]
    """No subscription or key that has a tenant gets its events, or sees it here."""
    schema: NotRequired[Any]
    """A JSON Schema of the payload: an object of up to 128 KiB. It can refer to nothing outside itself."""
    validated: NotRequired[bool]
    """An emit whose payload does not fit the schema is refused, and such a staged row is set aside."""


class Explanation(TypedDict):
    event: Summary
    fates: list[Fate]
    """One for each delivery, each consumer that takes the event, and each subscription that does not."""
    more: NotRequired[bool]
    """Some are left out."""
    summary: str


class Extension(TypedDict):
    lease: NotRequired[str]
    """From now, up to 24h. The default is 30s."""
    token: str


class Failure(TypedDict):
    error: NotRequired[str]
    """Kept with the attempt, cut to 4 KiB."""
    permanent: NotRequired[bool]
    """Make a dead letter at once."""
    retry_in: NotRequired[str]
    """Replaces the wait from the queue's schedule."""
    token: str


class Fate(TypedDict):
    delivery: NotRequired[Delivery]
    label: str
    """A subscription's name, or else the queue's."""
    queue: str
    reason: Literal['paused', 'held', 'rate_limited', 'at_capacity', 'waiting', 'replayed', 'passed', 'not_matched', 'leased', 'scheduled', 'blocked', 'completed', 'dead', 'superseded', 'dropped']
    """paused, held, rate_limited, at_capacity, waiting, replayed, passed, not_matched, or a state other than
    pending."""
    text: str
    """The same in words, which may change between releases."""


class History(TypedDict):
    items: list[Event]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class Index(TypedDict):
    columns: list[str] | None
    name: str
    table: str


class Job(TypedDict):
    attempts: int
    created_at: str
    delivery_id: str
    """Its latest delivery, by which it is cancelled, retried or replayed."""
    due_at: NotRequired[str]
    """When a scheduled job is due, or a lease expires."""
    error: NotRequired[str]
    """That of its last failed attempt, unless it has been completed."""
    finished: bool
    """Its state is final."""
    finished_at: NotRequired[str]
    id: str
    priority: NotRequired[int]
    progress: NotRequired[JobProgress]
    """The last that was reported."""
    queue: str
    result: NotRequired[Any]
    """What it was completed with."""
    state: Literal['pending', 'leased', 'scheduled', 'blocked', 'completed', 'dead', 'superseded', 'dropped']
    type: str


class JobProgress(TypedDict):
    done: NotRequired[int]
    message: NotRequired[str]
    """Up to 1024 bytes."""
    total: NotRequired[int]


class Key(TypedDict):
    created_at: str
    expires_at: NotRequired[str]
    hint: str
    """The token's first characters."""
    id: str
    name: str
    queues: NotRequired[list[str] | None]
    revoked_at: NotRequired[str]
    scopes: list[Literal['admin', 'emit', 'work', 'read', 'subscriptions', 'inspect']]
    tenant: NotRequired[str]
    token: NotRequired[str]
    """Only in the answer that made it."""
    used_at: NotRequired[str]
    """To within a minute."""


class KeyOptions(TypedDict):
    expires_at: NotRequired[str]
    """When it stops working."""
    name: NotRequired[str]
    """A note of what it is for."""
    queues: NotRequired[list[str] | None]
    """The only sources, consumers and subscription ids that it reaches. If it is left out, the key reaches all."""
    scopes: list[str]
    """Any of admin, emit, enqueue, work, read, inspect and subscriptions."""
    tenant: NotRequired[str | None]
    """The only one that it reaches. If it is left out, the key reaches all."""


class Lease(TypedDict):
    id: str
    token: str


class Missed(TypedDict):
    events: int
    more: NotRequired[bool]
    """The count stopped early, so there may be more."""
    since: str
    """since and until are the range for a backfill."""
    until: str


class NewEvent(TypedDict):
    actor: NotRequired[str]
    content_type: NotRequired[str]
    idempotency_key: NotRequired[str]
    metadata: NotRequired[Any]
    """A JSON object."""
    occurred_at: NotRequired[str]
    payload: NotRequired[Any]
    """Any JSON value. The default is {}."""
    payload_base64: NotRequired[str]
    """Any bytes, instead."""
    source: NotRequired[str]
    subject: NotRequired[str]
    tenant: NotRequired[str]
    type: str


class NewJob(TypedDict):
    content_type: NotRequired[str]
    delay: NotRequired[str]
    """Hold it back for this long, up to 365d."""
    key: NotRequired[str]
    """While it is taken, a job with the same key and tenant is not stored."""
    metadata: NotRequired[Any]
    """A JSON object."""
    payload: NotRequired[Any]
    """Any JSON value. The default is {}."""
    payload_base64: NotRequired[str]
    """Any bytes, instead."""
    priority: NotRequired[int]
    """The highest goes first."""
    replace: NotRequired[bool]
    """With unfinished: store this job anyway, and supersede the waiting one that has its key."""
    run_at: NotRequired[str]
    """Or until then. A time in the past means now."""
    subject: NotRequired[str]
    tenant: NotRequired[str]
    """Whom it is for. A queue with fair_tenants takes them in turn."""
    type: NotRequired[str]
    """The default is the queue's name."""
    unique: NotRequired[Literal['retained', 'unfinished']]
    """How long the key is taken: for as long as the job is stored, which is the default, or only until it finishes."""


class Overview(TypedDict):
    concern_counts: dict[str, int]
    """All of them, by kind."""
    concerns: list[Concern]
    """The worst 100."""
    partial: bool
    """Some queues are left out."""
    queues: list[Backlog]
    """Up to 1000 that have a backlog: first those with dead letters, then by how long they have waited."""
    rejected: int
    """Staged rows that were set aside, up to 10,000."""
    staged: int
    """Outbox events that are yet to be relayed, up to 10,000."""
    system: NotRequired[System]
    """Not for a key that has a tenant or queues."""
    total: Backlog
    """Its oldest wait leaves out the queues that are paused."""


class PageAttempt(TypedDict):
    items: list[Attempt]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageAuditEntry(TypedDict):
    items: list[AuditEntry]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageConcern(TypedDict):
    items: list[Concern]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageConsumer(TypedDict):
    items: list[Consumer]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageDelivery(TypedDict):
    items: list[Delivery]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageErasure(TypedDict):
    items: list[Erasure]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageEventType(TypedDict):
    items: list[EventType]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageExplanation(TypedDict):
    items: list[Explanation]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageKey(TypedDict):
    items: list[Key]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageQueue(TypedDict):
    items: list[Queue]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageRejected(TypedDict):
    items: list[Rejected]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageSchedule(TypedDict):
    items: list[Schedule]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageSource(TypedDict):
    items: list[Source]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageSubscription(TypedDict):
    items: list[Subscription]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageSummary(TypedDict):
    items: list[Summary]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PageTenant(TypedDict):
    items: list[Tenant]
    next: str
    """Empty on the last page. A page can be short, or empty, and not be the last."""


class PortalLink(TypedDict):
    expires_at: str
    read_only: bool
    """Also true if the key that made it cannot manage subscriptions."""
    url: str


class PortalLinkOptions(TypedDict):
    read_only: NotRequired[bool]
    tenant: str
    """Whose portal it opens. It cannot be empty."""
    ttl: NotRequired[str]
    """How long it can be opened, up to 24h. The default is 15m. A login then lasts 4 hours."""
    user: NotRequired[str]
    """What the audit log calls whoever opens it."""


class PortalLogout(TypedDict):
    tenant: str


class Preview(TypedDict):
    events: list[Previewed]
    more: NotRequired[bool]
    """It stopped before the limit, at one of its own bounds."""


class PreviewOptions(TypedDict):
    all_tenants: NotRequired[bool]
    """Set it to try a consumer's filter."""
    event: NotRequired[str]
    """The id of the one event to try instead."""
    event_types: NotRequired[list[str] | None]
    filter: NotRequired[str]
    format: NotRequired[str]
    limit: NotRequired[int]
    """How many of the newest events with those labels are tried, up to 100. The default is 20."""
    payload: NotRequired[Any]
    """Or the payload of one to make up."""
    sources: NotRequired[list[str] | None]
    tenant: NotRequired[str]
    transform: NotRequired[Transform]
    type: NotRequired[str]
    """That one's type."""


class Previewed(TypedDict):
    body: NotRequired[str]
    """What would be sent, if the transformation or the format changes anything. A long one is cut short."""
    created_at: str
    error: NotRequired[str]
    """Why the filter or the transformation failed."""
    headers: NotRequired[dict[str, str]]
    """Those that the transformation gives."""
    id: str
    taken: bool
    """What the filter says."""
    type: str


class Progress(TypedDict):
    code: NotRequired[Literal['already_completed', 'bad_signature', 'bad_token', 'conflict', 'forbidden', 'internal', 'invalid', 'lease_lost', 'locked', 'malformed', 'method_not_allowed', 'no_route', 'not_found', 'overloaded', 'rate_limited', 'shutting_down', 'starting', 'too_large', 'too_slow', 'unavailable', 'unsupported_encoding', 'unsupported_media_type']]
    """The kind of that error, as in a problem document."""
    done: bool
    """If the last line does not say true, send the request again."""
    error: NotRequired[str]
    queued: int
    """The deliveries that it has made, retried or discarded."""
    reached: NotRequired[str]
    """How far into the range it has got."""
    skipped: NotRequired[int]
    """Events of which the queue had a delivery already."""


class ProgressReport(TypedDict):
    done: NotRequired[int]
    message: NotRequired[str]
    """Up to 1024 bytes."""
    token: str
    total: NotRequired[int]


class Queue(TypedDict):
    created_at: str
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    held_reason: NotRequired[str]
    """Why the sender is holding back."""
    held_until: NotRequired[str]
    """When it tries again."""
    kind: Literal['source', 'subscription', 'consumer']
    max_age: NotRequired[str]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int]
    """How many of the queue's newest attempt records are kept."""
    mode: Literal['parallel', 'ordered', 'latest']
    """parallel, ordered or latest. It is fixed when the queue is created."""
    name: str
    paused: bool
    """If a request leaves it out, the queue stays as it is."""
    rate_limit: NotRequired[float]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: list[str]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    supersede_types: NotRequired[list[str]]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    tenant: NotRequired[str]
    timeout: str
    """Of each request to the url. The default is 15s."""
    updated_at: str
    url: NotRequired[str]
    """Where the sender posts each event. Without it, the queue is for claims."""


class Receipt(TypedDict):
    duplicate: bool
    id: str
    """The event's id. A repeat gets that of the first."""
    requeued: NotRequired[bool]
    """The event had ended dead, and this repeat queued it again."""


class Rejected(TypedDict):
    id: str
    """Its id in the table waybill_rejected."""
    reason: str
    rejected_at: str


class Release(TypedDict):
    delay: NotRequired[str]
    """Snooze for this long."""
    token: str


class Replay(TypedDict):
    died_since: NotRequired[str]
    """Only those that died at this time or later."""
    since: NotRequired[str]
    """Dead letters whose delivery was created at this time or later."""
    until: NotRequired[str]
    """And before this one."""


class Result(TypedDict):
    code: NotRequired[Literal['already_completed', 'bad_signature', 'bad_token', 'conflict', 'forbidden', 'internal', 'invalid', 'lease_lost', 'locked', 'malformed', 'method_not_allowed', 'no_route', 'not_found', 'overloaded', 'rate_limited', 'shutting_down', 'starting', 'too_large', 'too_slow', 'unavailable', 'unsupported_encoding', 'unsupported_media_type']]
    """The kind of failure, as in a problem document."""
    detail: NotRequired[str]
    id: str
    status: int
    """What the route for one delivery would have answered."""


class Results(TypedDict):
    results: list[Result]
    """One for each delivery, in the same order."""


class Rotation(TypedDict):
    overlap: NotRequired[str]
    """How long the present secret goes on signing too. The default is 24h."""
    secret: NotRequired[str]
    """If it and secret_ref are left out, one is generated."""
    secret_ref: NotRequired[str]


class Schedule(TypedDict):
    content_hidden: NotRequired[bool]
    """The payload is left out, since the key has only the scope inspect, or the server cannot decrypt it."""
    content_type: NotRequired[str]
    """The default is application/json, if the payload is JSON."""
    created_at: str
    cron: str
    """Five fields such as 30 2 * * *, a word such as @daily, or an interval such as @every 10s."""
    error: NotRequired[str]
    """Why that tick has got no job. It is tried again at least once a minute."""
    last_job: NotRequired[str]
    """The event id of its newest job."""
    last_run_at: NotRequired[str]
    """That job's tick."""
    late: NotRequired[str]
    """How long its next tick has been due, once that is 5s or more."""
    missed: NotRequired[Literal['latest', 'all', 'skip']]
    """Which ticks get a job once one is over a minute late: latest, which is the default, all, up to 100, or skip."""
    name: str
    next_run_at: NotRequired[str]
    """Its next tick. A paused schedule has none."""
    paused: NotRequired[bool]
    """If a request leaves it out, the schedule stays as it is."""
    payload: NotRequired[Any]
    """Any JSON value of up to 64 KiB. The default is {}."""
    payload_base64: NotRequired[str]
    """Any bytes, instead."""
    priority: NotRequired[int]
    """Of each job. The highest goes first."""
    queue: str
    """The queue that gets the jobs. It must exist."""
    skip_if_unfinished: NotRequired[bool]
    """A tick gets no job while the last one is unfinished."""
    skipped_at: NotRequired[str]
    """When it last gave a tick no job."""
    skipped_reason: NotRequired[Literal['missed', 'unfinished']]
    state: Literal['active', 'paused', 'late', 'failing']
    tenant: NotRequired[str]
    """Whom each job is for. That tenant's keys do not see the schedule."""
    timezone: NotRequired[str]
    """An IANA name such as Europe/Berlin. The default is UTC."""
    type: NotRequired[str]
    """Of each job. The default is the queue's name."""
    upcoming: NotRequired[list[str]]
    """The next five ticks that are still to come."""
    updated_at: str


class ScheduleOptions(TypedDict):
    content_type: NotRequired[str]
    """The default is application/json, if the payload is JSON."""
    cron: str
    """Five fields such as 30 2 * * *, a word such as @daily, or an interval such as @every 10s."""
    missed: NotRequired[str]
    """Which ticks get a job once one is over a minute late: latest, which is the default, all, up to 100, or skip."""
    paused: NotRequired[bool]
    """If a request leaves it out, the schedule stays as it is."""
    payload: NotRequired[Any]
    """Any JSON value of up to 64 KiB. The default is {}."""
    payload_base64: NotRequired[str]
    """Any bytes, instead."""
    priority: NotRequired[int]
    """Of each job. The highest goes first."""
    queue: str
    """The queue that gets the jobs. It must exist."""
    skip_if_unfinished: NotRequired[bool]
    """A tick gets no job while the last one is unfinished."""
    tenant: NotRequired[str]
    """Whom each job is for. That tenant's keys do not see the schedule."""
    timezone: NotRequired[str]
    """An IANA name such as Europe/Berlin. The default is UTC."""
    type: NotRequired[str]
    """Of each job. The default is the queue's name."""


class ScheduleRun(TypedDict):
    id: str
    """Its event id."""


class Seek(TypedDict):
    position: NotRequired[int]
    """The next event is the one after this."""
    time: NotRequired[str]
    """The next event is the first created at this time or later."""


class Signature(TypedDict):
    header: NotRequired[str]
    """The default is X-Hub-Signature-256."""
    id_header: NotRequired[str]
    """One more header for the event's id."""
    key_type: NotRequired[str]
    """hmac or ed25519, for the secrets that are generated. The default is that of the present secret, and at first
    hmac."""
    prefix: NotRequired[str]
    """What stands before the digits. The default is sha256=."""
    scheme: NotRequired[str]
    """standard-webhooks, the default; svix, which adds Svix's header names; or hmac-sha256-hex, which the headers and
    the prefix are for."""
    type_header: NotRequired[str]
    """One more header for the event's type."""


class Source(TypedDict):
    created_at: str
    custom: NotRequired[CustomProvider]
    delay: NotRequired[str]
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    fan_out_only: NotRequired[bool]
    held_reason: NotRequired[str]
    """Why the sender is holding back."""
    held_until: NotRequired[str]
    """When it tries again."""
    max_age: NotRequired[str]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int]
    """How many of the queue's newest attempt records are kept."""
    mode: Literal['parallel', 'ordered', 'latest']
    """parallel, ordered or latest. It is fixed when the queue is created."""
    name: str
    path: NotRequired[str]
    """Where the provider should post."""
    paused: bool
    """If a request leaves it out, the queue stays as it is."""
    previous_secret_expires_at: NotRequired[str]
    provider: NotRequired[Literal['bitbucket', 'discord', 'gitea', 'github', 'gitlab', 'hmac', 'hubspot', 'linear', 'mailgun', 'meta', 'microsoft-graph', 'none', 'paddle', 'sendgrid', 'shopify', 'slack', 'square', 'standard-webhooks', 'stripe', 'svix', 'token', 'twilio', 'zoom']]
    query_parameters: NotRequired[list[str] | None]
    rate_limit: NotRequired[float]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: list[str]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    signed_url: NotRequired[str]
    spread: NotRequired[bool]
    subject_paths: NotRequired[list[str] | None]
    supersede_types: NotRequired[list[str]]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    timeout: str
    """Of each request to the url. The default is 15s."""
    tolerance: NotRequired[str]
    type_suffix_path: NotRequired[str]
    updated_at: str
    url: NotRequired[str]
    """Where the sender posts each event. Without it, the queue is for claims."""
    webhook_url: NotRequired[str]
    """The signed_url, or else the public URL and that path, if one is set and this address takes webhooks."""


class SourceOptions(TypedDict):
    custom: NotRequired[CustomProvider]
    """The format, for hmac, token and none."""
    delay: NotRequired[str]
    """How long each webhook is held back."""
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    fan_out_only: NotRequired[bool]
    """Only the subscriptions that name it get its webhooks. Its own queue holds no work."""
    max_age: NotRequired[str]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int]
    """How many of the queue's newest attempt records are kept."""
    mode: NotRequired[str]
    """parallel, ordered or latest. It is fixed when the queue is created."""
    paused: NotRequired[bool]
    """If a request leaves it out, the queue stays as it is."""
    provider: NotRequired[str]
    """A service by its name, like github, stripe or twilio, or else hmac, token or none. If it is left out, the source
    takes no webhooks, and is a queue for jobs from Go."""
    query_parameters: NotRequired[list[str] | None]
    """Names of the parameters in a webhook's URL that are kept and forwarded. All others are dropped."""
    rate_limit: NotRequired[float]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: NotRequired[list[str] | None]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    secret: NotRequired[str]
    """Shared with the provider, or its public key. If it is left out, the stored one is kept."""
    secret_overlap: NotRequired[str]
    """How long the stored secret stays valid, if this one is another."""
    signed_url: NotRequired[str]
    """The source's address as a provider that signs the URL has it, if that is not under the public URL."""
    spread: NotRequired[bool]
    """On a sharded keyspace, divide its events among the partitions. It can be set only while the source has no events
    there, and stays set."""
    subject_paths: NotRequired[list[str] | None]
    """Places in the body, like repository.id. Their values, joined by slashes, are the subject."""
    supersede_types: NotRequired[list[str]]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    timeout: NotRequired[str]
    """Of each request to the url. The default is 15s."""
    tolerance: NotRequired[str]
    """How far a signed time may be from now. The default is 5m for most providers."""
    type_suffix_path: NotRequired[str]
    """A place in the body, like action, whose value is appended to the type."""
    url: NotRequired[str]
    """Where the sender posts each event. Without it, the queue is for claims."""
    verify_token: NotRequired[str]
    """What Meta sends when it checks the URL. If it is left out, the stored one is kept."""


class SourceRotation(TypedDict):
    overlap: NotRequired[str]
    """How long the present secret stays valid too. The default is 24h."""
    secret: str
    """The one that the provider has, or is about to be given."""


class Status(TypedDict):
    status: str


class Step(TypedDict):
    accepted: int
    """New events."""
    completed: int
    """Deliveries."""
    dead: int
    """Deliveries."""
    failed: int
    """Attempts."""
    oldest_wait_seconds: float
    start: str


class Subscription(TypedDict):
    all_tenants: NotRequired[bool]
    created_at: str
    created_by: NotRequired[str]
    credential_names: NotRequired[list[str] | None]
    description: NotRequired[str]
    disabled_at: NotRequired[str]
    disabled_reason: NotRequired[str]
    """Set if the sender disabled it."""
    enabled: bool
    event_types: list[str]
    failing_since: NotRequired[str]
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    filter: NotRequired[str]
    format: Literal['raw', 'envelope', 'cloudevents-structured', 'cloudevents-binary']
    header_names: NotRequired[list[str] | None]
    held_reason: NotRequired[str]
    """Why the sender is holding back."""
    held_until: NotRequired[str]
    """When it tries again."""
    id: str
    """Also the name of its queue."""
    max_age: NotRequired[str]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int]
    """How many of the queue's newest attempt records are kept."""
    metadata: NotRequired[dict[str, str]]
    missed: NotRequired[Missed]
    """Only in the answer that enabled it again."""
    missed_since: NotRequired[str]
    """Set from then until a recovery or a backfill has sent what it missed."""
    missed_until: NotRequired[str]
    mode: Literal['parallel', 'ordered', 'latest']
    """parallel, ordered or latest. It is fixed when the queue is created."""
    name: NotRequired[str]
    paused: bool
    """If a request leaves it out, the queue stays as it is."""
    previous_secret_expires_at: NotRequired[str]
    public_key: NotRequired[str]
    """What the receiver verifies with, if the secret is an Ed25519 key."""
    rate_limit: NotRequired[float]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: list[str]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    secret: NotRequired[str]
    """Only in the answer that stored it."""
    secret_ref: NotRequired[str]
    """For a tenant's key it is the word hidden."""
    signature: Signature
    sources: NotRequired[list[str] | None]
    supersede_types: NotRequired[list[str]]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    tenant: NotRequired[str]
    timeout: str
    """Of each request to the url. The default is 15s."""
    transform: NotRequired[Transform]
    updated_at: str
    url: NotRequired[str]
    """Where the sender posts each event. Without it, the queue is for claims."""
    warnings: NotRequired[list[str] | None]
    """Only in an answer that gave it event types which the catalogue lacks."""


class SubscriptionChange(TypedDict):
    credentials: NotRequired[dict[str, str] | None]
    """They replace all that it has."""
    description: NotRequired[str | None]
    enabled: NotRequired[bool]
    """true also resumes a queue that the sender paused."""
    event_types: NotRequired[list[str] | None]
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    filter: NotRequired[str | None]
    format: NotRequired[str | None]
    headers: NotRequired[dict[str, str] | None]
    """They replace all that it has."""
    max_age: NotRequired[str | None]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int | None]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int | None]
    """How many of the queue's newest attempt records are kept."""
    metadata: NotRequired[dict[str, str] | None]
    """It replaces all that it has."""
    paused: NotRequired[bool]
    """If a request leaves it out, the queue stays as it is."""
    rate_limit: NotRequired[float | None]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: NotRequired[list[str] | None]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    signature: NotRequired[dict[str, Any] | None]
    sources: NotRequired[list[str] | None]
    supersede_types: NotRequired[list[str] | None]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    timeout: NotRequired[str | None]
    """Of each request to the url. The default is 15s."""
    transform: NotRequired[dict[str, Any] | None]
    url: NotRequired[str | None]
    """Where the sender posts each event. Without it, the queue is for claims."""


class SubscriptionOptions(TypedDict):
    all_tenants: NotRequired[bool]
    created_by: NotRequired[str]
    credentials: NotRequired[dict[str, str]]
    """For a broker, OAuth2 or TLS, by names like password, oauth2_client_id or tls_ca."""
    description: NotRequired[str]
    enabled: NotRequired[bool]
    event_types: NotRequired[list[str] | None]
    """Types, prefixes like invoice.*, or *. None means *."""
    fair_tenants: NotRequired[bool]
    """Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."""
    filter: NotRequired[str]
    """CEL over event, like event.payload.amount > 1000. A missing field is no match."""
    format: NotRequired[str]
    """raw, the default, envelope, cloudevents-structured or cloudevents-binary."""
    headers: NotRequired[dict[str, str]]
    """They go with every request."""
    max_age: NotRequired[str]
    """A delivery that is still waiting at this age becomes a dead letter."""
    max_in_flight: NotRequired[int]
    """The most deliveries that are leased at once, by all replicas together."""
    max_logged_attempts: NotRequired[int]
    """How many of the queue's newest attempt records are kept."""
    metadata: NotRequired[dict[str, str]]
    """Notes that Waybill only stores."""
    mode: NotRequired[str]
    """parallel, ordered or latest. It is fixed when the queue is created."""
    name: NotRequired[str]
    """Unique within the tenant, so that the request can be repeated."""
    paused: NotRequired[bool]
    """If a request leaves it out, the queue stays as it is."""
    rate_limit: NotRequired[float]
    """The most attempts in a second, by all replicas together."""
    retry_schedule: NotRequired[list[str] | None]
    """The wait after each failed attempt. n waits give n + 1 attempts."""
    secret: NotRequired[str]
    """If it and secret_ref are left out, one is generated."""
    secret_ref: NotRequired[str]
    """Where the sender finds the secret: env:NAME or file:/path."""
    signature: NotRequired[Signature]
    sources: NotRequired[list[str] | None]
    """It takes the webhooks of these sources, in place of outbox events."""
    supersede_types: NotRequired[list[str]]
    """The types, or prefixes such as build.*, that the mode latest supersedes. None means all."""
    tenant: NotRequired[str]
    """Whose events it takes. With none, it takes the events that have none."""
    timeout: NotRequired[str]
    """Of each request to the url. The default is 15s."""
    transform: NotRequired[Transform]
    url: NotRequired[str]
    """Where the sender posts each event. Without it, the queue is for claims."""


class SuccessRate(TypedDict):
    requests: int
    """Up to 200."""
    succeeded: int


class Summary(TypedDict):
    created_at: str
    erased_at: NotRequired[str]
    id: str
    idempotency_key: NotRequired[str]
    size: NotRequired[int]
    """Bytes of payload, metadata and headers."""
    source: str
    states: NotRequired[dict[str, int]]
    """Its deliveries by state. Left out if the page has too many to count."""
    subject: str
    tenant: str
    type: str


class Sweep(TypedDict):
    behind_seconds: float
    """How long its oldest row has been past its retention."""
    late: bool
    """It needs attention."""
    name: str
    waiting_for: NotRequired[str]
    """A missing index."""


class System(TypedDict):
    dialect: Literal['mysql', 'postgres', 'sqlite']
    missing_indexes: list[Index]
    schema_version: int
    sweeps: list[Sweep]
    tracking: NotRequired[list[TrackedTable] | None]
    """Up to 1000 tracked tables, those with problems first."""
    version: str


class Tenant(TypedDict):
    api_rate: NotRequired[float]
    """The requests a second that its keys and its portal may make to each replica."""
    max_subscriptions: NotRequired[int]
    """Up to 20,000."""
    name: str


class TenantLimits(TypedDict):
    api_rate: NotRequired[float]
    """The requests a second that its keys and its portal may make to each replica."""
    max_subscriptions: NotRequired[int]
    """Up to 20,000."""


class TestEvent(TypedDict):
    event: NotRequired[str]
    """The id of a stored event, to send in place of a type and a payload."""
    payload: NotRequired[Any]
    """The default is the type's example in the catalogue."""
    type: NotRequired[str]
    """The default is waybill.test."""


class Token(TypedDict):
    result: NotRequired[Any]
    """Any JSON value of up to 64 KiB, for whoever waits for the job."""
    token: str
    """From the claim."""


class TrackedTable(TypedDict):
    detail: NotRequired[str]
    problems: NotRequired[list[str] | None]
    """Codes, such as triggers_missing or type_changed."""
    remedy: NotRequired[str]
    state: Literal['ok', 'changed', 'broken', 'unchecked']
    """If broken, writes emit nothing or fail."""
    table: str


class Transform(TypedDict):
    body: NotRequired[str]
    """Its value is sent as JSON, in place of the payload."""
    headers: NotRequired[dict[str, str]]
    """An expression for the value of each extra header. An empty value leaves it out."""


class ActivityQuery(TypedDict):
    span: NotRequired[Literal['15m', '3h', '24h']]


class ListAuditQuery(TypedDict):
    actor: NotRequired[str]
    """An actor, or its name."""
    action: NotRequired[str]
    """An action, or its noun alone."""
    target: NotRequired[str]
    tenant: NotRequired[str]
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class DescribeWebhooksQuery(TypedDict):
    title: NotRequired[str]
    """The default is Webhooks."""
    internal: NotRequired[bool]
    """Also the internal types, unless the key has a tenant."""


class ListConcernsQuery(TypedDict):
    queue: NotRequired[str]
    """A queue's name, or up to 1,000 with spaces between them."""
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListConsumersQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListDeliveriesQuery(TypedDict):
    queue: NotRequired[str]
    state: NotRequired[str]
    """dead leaves out the dead letters that have been replayed or discarded."""
    event: NotRequired[str]
    """An event's id."""
    newest_first: NotRequired[bool]
    """It needs a queue."""
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListErasuresQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListEventTypesQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListEventsQuery(TypedDict):
    subject: NotRequired[str]
    type: NotRequired[str]
    """A type, or a prefix such as invoice.*"""
    tenant: NotRequired[str]
    since: NotRequired[str]
    """Created at this time or later."""
    until: NotRequired[str]
    """Created before this time."""
    idempotency_key: NotRequired[str]
    """Finds the one event with this key in the tenant. It goes with no other filter."""
    source: NotRequired[str]
    """Goes with idempotency_key, to find a CloudEvent by its source and id."""
    format: NotRequired[Literal['native', 'base64', 'cloudevents']]
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class SearchEventsQuery(TypedDict):
    source: NotRequired[str]
    """A source's name, or what an emitter gave."""
    type: NotRequired[str]
    """A type, or a prefix such as invoice.*"""
    tenant: NotRequired[str]
    subject: NotRequired[str]
    since: NotRequired[str]
    """Created at this time or later."""
    until: NotRequired[str]
    """Created before this time."""
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class GetEventQuery(TypedDict):
    format: NotRequired[Literal['native', 'base64', 'cloudevents']]


class ExplainQuery(TypedDict):
    id: str
    """An event's id, a provider's delivery id, an idempotency key or a delivery's id."""
    tenant: NotRequired[str]
    """That of an idempotency key."""


class GetJobQuery(TypedDict):
    wait: NotRequired[str]
    """How long to wait for it to finish, such as 30s, up to 5m."""


class ListKeysQuery(TypedDict):
    tenant: NotRequired[str]
    """Only this tenant's."""
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListRejectedQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListQueuesQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListAttemptsQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListSchedulesQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListSourcesQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListSubscriptionsQuery(TypedDict):
    tenant: NotRequired[str]
    """If it is there but empty, the subscriptions to no tenant and to all tenants."""
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""


class ListTenantsQuery(TypedDict):
    limit: NotRequired[int]
    cursor: NotRequired[str]
    """The next of the page before."""
