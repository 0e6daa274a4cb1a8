-- Waybill's schema version 2 for sqlite.

CREATE TABLE waybill_activity (
    id     integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    tenant text NOT NULL,
    series blob NOT NULL
);
CREATE UNIQUE INDEX idx_waybill_activity_tenant ON waybill_activity (tenant);

CREATE TABLE waybill_api_keys (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    name       text NOT NULL,
    hash       blob NOT NULL,
    hint       text NOT NULL,
    scopes     text NOT NULL,
    tenant     text,
    created_at integer NOT NULL,
    used_at    integer,
    revoked_at integer,
    expires_at integer,
    queues     blob
);
CREATE UNIQUE INDEX idx_waybill_api_keys_hash ON waybill_api_keys (hash);
CREATE INDEX idx_waybill_api_keys_tenant_id ON waybill_api_keys (tenant, id);

CREATE TABLE waybill_archives (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    location   text NOT NULL,
    digests    blob NOT NULL,
    created_at integer NOT NULL
);
CREATE INDEX idx_waybill_archives_created_at ON waybill_archives (created_at);

CREATE TABLE waybill_attempts (
    id          integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    delivery_id integer NOT NULL,
    queue_id    integer NOT NULL,
    number      integer NOT NULL,
    outcome     text NOT NULL,
    error       text NOT NULL,
    status      integer,
    duration    integer,
    response    blob,
    created_at  integer NOT NULL
);
CREATE INDEX idx_waybill_attempts_delivery_id ON waybill_attempts (delivery_id);
CREATE INDEX idx_waybill_attempts_created_at ON waybill_attempts (created_at);
CREATE INDEX idx_waybill_attempts_queue_id_id ON waybill_attempts (queue_id, id);

CREATE TABLE waybill_audit (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    created_at integer NOT NULL,
    actor      text NOT NULL,
    actor_name text NOT NULL,
    via        text NOT NULL,
    address    text NOT NULL,
    action     text NOT NULL,
    target     text NOT NULL,
    tenant     text NOT NULL,
    detail     text NOT NULL
);
CREATE INDEX idx_waybill_audit_created_at ON waybill_audit (created_at);

CREATE TABLE waybill_consumers (
    event_types      blob,
    max_attempts     integer,
    max_backoff      integer,
    position         integer NOT NULL DEFAULT 0,
    lease_token      integer NOT NULL DEFAULT 0,
    due_at           integer NOT NULL DEFAULT 0,
    handed_count     integer NOT NULL DEFAULT 0,
    handed_position  integer NOT NULL DEFAULT 0,
    scanned_position integer NOT NULL DEFAULT 0,
    redrive_id       integer,
    acked_token      integer NOT NULL DEFAULT 0,
    attempts         integer NOT NULL DEFAULT 0,
    last_error       text,
    singly_until     integer NOT NULL DEFAULT 0,
    seen_at          integer NOT NULL DEFAULT 0,
    missed           integer NOT NULL DEFAULT 0,
    queue_id         integer NOT NULL,
    content_filter   blob,
    PRIMARY KEY (queue_id)
);

CREATE TABLE waybill_deliveries (
    id             integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    queue_id       integer NOT NULL,
    event_id       integer NOT NULL,
    state          text NOT NULL,
    attempts       integer NOT NULL DEFAULT 0,
    lease_token    integer NOT NULL DEFAULT 0,
    event_size     integer NOT NULL,
    created_at     integer NOT NULL,
    due_at         integer NOT NULL,
    replay_of      integer,
    replayed_by    integer,
    dead_letter_in integer,
    subject_key    blob,
    review_at      integer,
    filter_id      integer,
    lane           integer
);
CREATE INDEX idx_waybill_deliveries_state_queue_id_created_at_id ON waybill_deliveries (state, queue_id, created_at, id);
CREATE INDEX idx_waybill_deliveries_state_due_at ON waybill_deliveries (state, due_at);
CREATE INDEX idx_waybill_deliveries_event_id_queue_id ON waybill_deliveries (event_id, queue_id);
CREATE INDEX idx_waybill_deliveries_dead_letter_in_created_at_id ON waybill_deliveries (dead_letter_in, created_at, id) WHERE dead_letter_in IS NOT NULL;
CREATE INDEX idx_waybill_deliveries_subject_key_id ON waybill_deliveries (subject_key, id) WHERE subject_key IS NOT NULL;
CREATE INDEX idx_waybill_deliveries_review_at ON waybill_deliveries (review_at) WHERE review_at IS NOT NULL;

CREATE TABLE waybill_erasures (
    id          integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    selector    blob,
    progress    blob NOT NULL,
    token       integer NOT NULL,
    created_at  integer NOT NULL,
    finished_at integer NOT NULL DEFAULT 0
);
CREATE INDEX idx_waybill_erasures_finished_at ON waybill_erasures (finished_at);

CREATE TABLE waybill_event_types (
    name        text NOT NULL,
    description text NOT NULL,
    json_schema blob,
    example     blob,
    deprecated  boolean NOT NULL DEFAULT false,
    options     blob,
    created_at  integer NOT NULL,
    updated_at  integer NOT NULL,
    internal    boolean NOT NULL DEFAULT false,
    validated   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (name)
);

CREATE TABLE waybill_events (
    id              integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    public_id       blob NOT NULL,
    position        integer,
    type            text NOT NULL,
    tenant          text NOT NULL,
    subject         text NOT NULL,
    source          text NOT NULL,
    actor           text NOT NULL,
    idempotency_key text NOT NULL,
    content_type    text NOT NULL,
    occurred_at     integer,
    created_at      integer NOT NULL,
    size            integer NOT NULL,
    metadata        blob,
    headers         blob,
    payload         blob NOT NULL,
    erased_at       integer
);
CREATE UNIQUE INDEX idx_waybill_events_public_id ON waybill_events (public_id);
CREATE UNIQUE INDEX idx_waybill_events_position ON waybill_events (position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_type_position ON waybill_events (type, position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_tenant_position ON waybill_events (tenant, position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_subject_position ON waybill_events (subject, position) WHERE position IS NOT NULL;

CREATE TABLE waybill_forms (
    hash       blob NOT NULL,
    outcome    blob,
    shown      boolean NOT NULL DEFAULT false,
    expires_at integer NOT NULL,
    PRIMARY KEY (hash)
);
CREATE INDEX idx_waybill_forms_expires_at ON waybill_forms (expires_at);

CREATE TABLE waybill_job_keys (
    key_hash    blob NOT NULL,
    public_id   blob NOT NULL,
    delivery_id integer NOT NULL,
    PRIMARY KEY (key_hash)
);
CREATE INDEX idx_waybill_job_keys_delivery_id ON waybill_job_keys (delivery_id);

CREATE TABLE waybill_lanes (
    delivery_id integer NOT NULL,
    queue_id    integer NOT NULL,
    lane        integer NOT NULL,
    PRIMARY KEY (delivery_id)
);
CREATE INDEX idx_waybill_lanes_queue_id_lane_delivery_id ON waybill_lanes (queue_id, lane, delivery_id);

CREATE TABLE waybill_leases (
    name       text NOT NULL,
    holder     integer NOT NULL,
    expires_at integer NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE waybill_meta (
    name  text NOT NULL,
    value integer NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE waybill_outbox (
    id              integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    public_id       blob,
    type            text NOT NULL,
    payload         text,
    payload_bytes   blob,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     text,
    occurred_micros integer,
    metadata        text
);

CREATE TABLE waybill_queues (
    id                  integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    name                text NOT NULL,
    live_name           text,
    kind                text NOT NULL,
    tenant              text NOT NULL,
    paused              boolean NOT NULL DEFAULT false,
    mode                text,
    retry_schedule      blob,
    url                 text,
    timeout             integer,
    max_in_flight       integer,
    rate_limit          real,
    max_age             integer,
    max_logged_attempts integer,
    next_claim_at       integer,
    held_until          integer,
    held_reason         text,
    age_check_at        integer,
    created_at          integer NOT NULL,
    updated_at          integer NOT NULL,
    sweep_at            integer,
    supersede_types     blob,
    fan_out             blob,
    fair_tenants        boolean NOT NULL DEFAULT false,
    job_features        integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX idx_waybill_queues_live_name ON waybill_queues (live_name);
CREATE INDEX idx_waybill_queues_name_id ON waybill_queues (name, id);
CREATE INDEX idx_waybill_queues_sweep_at ON waybill_queues (sweep_at) WHERE sweep_at IS NOT NULL;
CREATE INDEX idx_waybill_queues_age_check_at ON waybill_queues (age_check_at) WHERE age_check_at IS NOT NULL;

CREATE TABLE waybill_rejected (
    id              integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    reason          text NOT NULL,
    rejected_at     integer NOT NULL,
    public_id       blob,
    type            text NOT NULL,
    payload         text,
    payload_bytes   blob,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     text,
    occurred_micros integer,
    metadata        text
);

CREATE TABLE waybill_removals (
    delivery_id integer NOT NULL,
    event_id    integer NOT NULL,
    event_size  integer NOT NULL,
    PRIMARY KEY (delivery_id)
);

CREATE TABLE waybill_reports (
    delivery_id integer NOT NULL,
    progress    blob,
    result      blob,
    PRIMARY KEY (delivery_id)
);

CREATE TABLE waybill_schedules (
    name               text NOT NULL,
    cron               text NOT NULL,
    timezone           text NOT NULL,
    queue              text NOT NULL,
    type               text NOT NULL,
    content_type       text NOT NULL,
    tenant             text NOT NULL,
    priority           integer NOT NULL,
    missed             text NOT NULL,
    skip_if_unfinished boolean NOT NULL DEFAULT false,
    next_at            integer NOT NULL,
    due_at             integer,
    error              text,
    last_job           blob,
    last_run_at        integer,
    skipped_at         integer,
    skipped_reason     text,
    created_at         integer NOT NULL,
    updated_at         integer NOT NULL,
    encrypted          boolean NOT NULL DEFAULT false,
    payload            blob NOT NULL,
    PRIMARY KEY (name)
);
CREATE INDEX idx_waybill_schedules_due_at ON waybill_schedules (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE waybill_sessions (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    hash       blob NOT NULL,
    kind       text NOT NULL,
    tenant     text NOT NULL,
    grants     blob NOT NULL,
    uses       integer NOT NULL DEFAULT 0,
    expires_at integer NOT NULL
);
CREATE UNIQUE INDEX idx_waybill_sessions_hash ON waybill_sessions (hash);
CREATE INDEX idx_waybill_sessions_tenant ON waybill_sessions (tenant);
CREATE INDEX idx_waybill_sessions_expires_at ON waybill_sessions (expires_at);

CREATE TABLE waybill_sources (
    provider                   text,
    options                    blob,
    delay                      integer,
    secret                     blob,
    previous_secret            blob,
    previous_secret_expires_at integer,
    queue_id                   integer NOT NULL,
    PRIMARY KEY (queue_id)
);

CREATE TABLE waybill_subjects (
    subject_key blob NOT NULL,
    latest      boolean NOT NULL,
    joins       integer NOT NULL DEFAULT 0,
    PRIMARY KEY (subject_key)
);

CREATE TABLE waybill_subscriptions (
    tenant                     text NOT NULL,
    name                       text,
    all_tenants                boolean NOT NULL DEFAULT false,
    event_types                blob,
    options                    blob,
    headers                    blob,
    secret                     blob,
    secret_ref                 text,
    previous_secret            blob,
    previous_secret_ref        text,
    previous_secret_expires_at integer,
    created_by                 text NOT NULL,
    failing_since              integer,
    failed_at                  integer,
    disabled_at                integer,
    disabled_position          integer,
    disabled_reason            text,
    queue_id                   integer NOT NULL,
    content_filter             blob,
    sources                    blob,
    credentials                blob,
    announced_at               integer,
    PRIMARY KEY (queue_id)
);
CREATE UNIQUE INDEX idx_waybill_subscriptions_tenant_name ON waybill_subscriptions (tenant, name);
CREATE INDEX idx_waybill_subscriptions_tenant_queue_id ON waybill_subscriptions (tenant, queue_id);
CREATE INDEX idx_waybill_subscriptions_previous_secret_expires_at ON waybill_subscriptions (previous_secret_expires_at) WHERE previous_secret_expires_at IS NOT NULL;

CREATE TABLE waybill_tenants (
    tenant            text NOT NULL,
    max_subscriptions integer,
    api_rate          real,
    PRIMARY KEY (tenant)
);

CREATE TABLE waybill_tracked (
    name   text NOT NULL,
    record text,
    PRIMARY KEY (name)
);

INSERT INTO waybill_meta AS m (name, value) VALUES ('log_head', 0), ('routes_version', -1) ON CONFLICT (name) DO UPDATE SET value = CASE WHEN m.name = 'log_head' THEN m.value WHEN m.value > 0 THEN m.value + 1 ELSE -1 END;
INSERT INTO waybill_leases AS m (name, holder, expires_at) VALUES ('secrets', -1, 9223372036854775807), ('deleted_queues', -1, 9223372036854775807), ('attempts', -1, 9223372036854775807), ('deliveries', -1, 9223372036854775807), ('dead_letters', -1, 9223372036854775807), ('events', -1, 9223372036854775807), ('history', -1, 9223372036854775807) ON CONFLICT (name) DO UPDATE SET holder = -1, expires_at = 9223372036854775807;
INSERT INTO waybill_meta AS m (name, value) VALUES ('schema_version', 2), ('schema_oldest_binary', 2), ('schema_fence', 2), ('payload_compression', 1) ON CONFLICT (name) DO UPDATE SET value = CASE WHEN m.name = 'schema_version' AND m.value < 2 THEN 2 WHEN m.name = 'schema_oldest_binary' AND m.value < 2 THEN 2 WHEN m.name = 'schema_fence' AND m.value < 2 THEN 2 WHEN m.name = 'payload_compression' AND m.value < 1 THEN 1 ELSE m.value END;
