-- Waybill's schema version 2 for mysql.

CREATE TABLE waybill_activity (
    id     bigint NOT NULL AUTO_INCREMENT,
    tenant varbinary(255) NOT NULL,
    series mediumblob NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY idx_tenant (tenant)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_api_keys (
    id         bigint NOT NULL AUTO_INCREMENT,
    name       varbinary(255) NOT NULL,
    hash       binary(32) NOT NULL,
    hint       varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    scopes     varchar(255) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    tenant     varbinary(255),
    created_at bigint NOT NULL,
    used_at    bigint,
    revoked_at bigint,
    expires_at bigint,
    queues     mediumblob,
    PRIMARY KEY (id),
    UNIQUE KEY idx_hash (hash),
    KEY idx_tenant_id (tenant, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_archives (
    id         bigint NOT NULL AUTO_INCREMENT,
    location   varbinary(2048) NOT NULL,
    digests    mediumblob NOT NULL,
    created_at bigint NOT NULL,
    PRIMARY KEY (id),
    KEY idx_created_at (created_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_attempts (
    id          bigint NOT NULL AUTO_INCREMENT,
    delivery_id bigint NOT NULL,
    queue_id    bigint NOT NULL,
    number      bigint NOT NULL,
    outcome     varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    error       varbinary(4096) NOT NULL,
    status      bigint,
    duration    bigint,
    response    mediumblob,
    created_at  bigint NOT NULL,
    PRIMARY KEY (id),
    KEY idx_delivery_id (delivery_id),
    KEY idx_created_at (created_at),
    KEY idx_queue_id_id (queue_id, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_audit (
    id         bigint NOT NULL AUTO_INCREMENT,
    created_at bigint NOT NULL,
    actor      varbinary(255) NOT NULL,
    actor_name varbinary(255) NOT NULL,
    via        varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    address    varbinary(255) NOT NULL,
    action     varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    target     varbinary(255) NOT NULL,
    tenant     varbinary(255) NOT NULL,
    detail     varbinary(1024) NOT NULL,
    PRIMARY KEY (id),
    KEY idx_created_at (created_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_consumers (
    event_types      mediumblob,
    max_attempts     bigint,
    max_backoff      bigint,
    position         bigint NOT NULL DEFAULT 0,
    lease_token      bigint NOT NULL DEFAULT 0,
    due_at           bigint NOT NULL DEFAULT 0,
    handed_count     bigint NOT NULL DEFAULT 0,
    handed_position  bigint NOT NULL DEFAULT 0,
    scanned_position bigint NOT NULL DEFAULT 0,
    redrive_id       bigint,
    acked_token      bigint NOT NULL DEFAULT 0,
    attempts         bigint NOT NULL DEFAULT 0,
    last_error       varbinary(4096),
    singly_until     bigint NOT NULL DEFAULT 0,
    seen_at          bigint NOT NULL DEFAULT 0,
    missed           bigint NOT NULL DEFAULT 0,
    queue_id         bigint NOT NULL,
    content_filter   mediumblob,
    PRIMARY KEY (queue_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_deliveries (
    id             bigint NOT NULL AUTO_INCREMENT,
    queue_id       bigint NOT NULL,
    event_id       bigint NOT NULL,
    state          varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    attempts       bigint NOT NULL DEFAULT 0,
    lease_token    bigint NOT NULL DEFAULT 0,
    event_size     bigint NOT NULL,
    created_at     bigint NOT NULL,
    due_at         bigint NOT NULL,
    replay_of      bigint,
    replayed_by    bigint,
    dead_letter_in bigint,
    subject_key    binary(16),
    review_at      bigint,
    filter_id      bigint,
    lane           bigint,
    PRIMARY KEY (id),
    KEY idx_state_queue_id_created_at_id (state, queue_id, created_at, id),
    KEY idx_state_due_at (state, due_at),
    KEY idx_event_id_queue_id (event_id, queue_id),
    KEY idx_dead_letter_in_created_at_id (dead_letter_in, created_at, id),
    KEY idx_subject_key_id (subject_key, id),
    KEY idx_review_at (review_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_erasures (
    id          bigint NOT NULL AUTO_INCREMENT,
    selector    mediumblob,
    progress    mediumblob NOT NULL,
    token       bigint NOT NULL,
    created_at  bigint NOT NULL,
    finished_at bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (id),
    KEY idx_finished_at (finished_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_event_types (
    name        varbinary(255) NOT NULL,
    description varbinary(16384) NOT NULL,
    json_schema mediumblob,
    example     mediumblob,
    deprecated  tinyint(1) NOT NULL DEFAULT false,
    options     mediumblob,
    created_at  bigint NOT NULL,
    updated_at  bigint NOT NULL,
    internal    tinyint(1) NOT NULL DEFAULT false,
    validated   tinyint(1) NOT NULL DEFAULT false,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_events (
    id              bigint NOT NULL AUTO_INCREMENT,
    public_id       binary(16) NOT NULL,
    position        bigint,
    type            varbinary(255) NOT NULL,
    tenant          varbinary(255) NOT NULL,
    subject         varbinary(1024) NOT NULL,
    source          varbinary(1024) NOT NULL,
    actor           varbinary(255) NOT NULL,
    idempotency_key varbinary(255) NOT NULL,
    content_type    varbinary(255) NOT NULL,
    occurred_at     bigint,
    created_at      bigint NOT NULL,
    size            bigint NOT NULL,
    metadata        mediumblob,
    headers         mediumblob,
    payload         longblob NOT NULL,
    erased_at       bigint,
    PRIMARY KEY (id),
    UNIQUE KEY idx_public_id (public_id),
    UNIQUE KEY idx_position (position),
    KEY idx_type_position (type, position),
    KEY idx_tenant_position (tenant, position),
    KEY idx_subject_position (subject, position)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_forms (
    hash       binary(32) NOT NULL,
    outcome    mediumblob,
    shown      tinyint(1) NOT NULL DEFAULT false,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hash),
    KEY idx_expires_at (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_job_keys (
    key_hash    binary(16) NOT NULL,
    public_id   binary(16) NOT NULL,
    delivery_id bigint NOT NULL,
    PRIMARY KEY (key_hash),
    KEY idx_delivery_id (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_lanes (
    delivery_id bigint NOT NULL,
    queue_id    bigint NOT NULL,
    lane        bigint NOT NULL,
    PRIMARY KEY (delivery_id),
    KEY idx_queue_id_lane_delivery_id (queue_id, lane, delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_leases (
    name       varbinary(64) NOT NULL,
    holder     bigint NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_meta (
    name  varbinary(64) NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_outbox (
    id              bigint NOT NULL AUTO_INCREMENT,
    public_id       binary(16),
    type            text NOT NULL,
    payload         longtext,
    payload_bytes   longblob,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     timestamp(6) NULL,
    occurred_micros bigint,
    metadata        longtext,
    PRIMARY KEY (id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_queues (
    id                  bigint NOT NULL AUTO_INCREMENT,
    name                varbinary(128) NOT NULL,
    live_name           varbinary(128),
    kind                varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    tenant              varbinary(255) NOT NULL,
    paused              tinyint(1) NOT NULL DEFAULT false,
    mode                varchar(16) CHARACTER SET ascii COLLATE ascii_bin,
    retry_schedule      mediumblob,
    url                 varbinary(2048),
    timeout             bigint,
    max_in_flight       bigint,
    rate_limit          double,
    max_age             bigint,
    max_logged_attempts bigint,
    next_claim_at       bigint,
    held_until          bigint,
    held_reason         varbinary(1024),
    age_check_at        bigint,
    created_at          bigint NOT NULL,
    updated_at          bigint NOT NULL,
    sweep_at            bigint,
    supersede_types     mediumblob,
    fan_out             mediumblob,
    fair_tenants        tinyint(1) NOT NULL DEFAULT false,
    job_features        bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (id),
    UNIQUE KEY idx_live_name (live_name),
    KEY idx_name_id (name, id),
    KEY idx_sweep_at (sweep_at),
    KEY idx_age_check_at (age_check_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_rejected (
    id              bigint NOT NULL AUTO_INCREMENT,
    reason          varbinary(1024) NOT NULL,
    rejected_at     bigint NOT NULL,
    public_id       binary(16),
    type            text NOT NULL,
    payload         longtext,
    payload_bytes   longblob,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     text,
    occurred_micros bigint,
    metadata        longtext,
    PRIMARY KEY (id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_removals (
    delivery_id bigint NOT NULL,
    event_id    bigint NOT NULL,
    event_size  bigint NOT NULL,
    PRIMARY KEY (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_reports (
    delivery_id bigint NOT NULL,
    progress    mediumblob,
    result      mediumblob,
    PRIMARY KEY (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_schedules (
    name               varbinary(128) NOT NULL,
    cron               varbinary(255) NOT NULL,
    timezone           varbinary(255) NOT NULL,
    queue              varbinary(128) NOT NULL,
    type               varbinary(255) NOT NULL,
    content_type       varbinary(255) NOT NULL,
    tenant             varbinary(255) NOT NULL,
    priority           bigint NOT NULL,
    missed             varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    skip_if_unfinished tinyint(1) NOT NULL DEFAULT false,
    next_at            bigint NOT NULL,
    due_at             bigint,
    error              varbinary(1024),
    last_job           binary(16),
    last_run_at        bigint,
    skipped_at         bigint,
    skipped_reason     varchar(16) CHARACTER SET ascii COLLATE ascii_bin,
    created_at         bigint NOT NULL,
    updated_at         bigint NOT NULL,
    encrypted          tinyint(1) NOT NULL DEFAULT false,
    payload            mediumblob NOT NULL,
    PRIMARY KEY (name),
    KEY idx_due_at (due_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_sessions (
    id         bigint NOT NULL AUTO_INCREMENT,
    hash       binary(32) NOT NULL,
    kind       varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    tenant     varbinary(255) NOT NULL,
    grants     mediumblob NOT NULL,
    uses       bigint NOT NULL DEFAULT 0,
    expires_at bigint NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY idx_hash (hash),
    KEY idx_tenant (tenant),
    KEY idx_expires_at (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_sources (
    provider                   varchar(32) CHARACTER SET ascii COLLATE ascii_bin,
    options                    mediumblob,
    delay                      bigint,
    secret                     mediumblob,
    previous_secret            mediumblob,
    previous_secret_expires_at bigint,
    queue_id                   bigint NOT NULL,
    PRIMARY KEY (queue_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_subjects (
    subject_key binary(16) NOT NULL,
    latest      tinyint(1) NOT NULL,
    joins       bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (subject_key)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_subscriptions (
    tenant                     varbinary(255) NOT NULL,
    name                       varbinary(128),
    all_tenants                tinyint(1) NOT NULL DEFAULT false,
    event_types                mediumblob,
    options                    mediumblob,
    headers                    mediumblob,
    secret                     mediumblob,
    secret_ref                 varbinary(1024),
    previous_secret            mediumblob,
    previous_secret_ref        varbinary(1024),
    previous_secret_expires_at bigint,
    created_by                 varbinary(255) NOT NULL,
    failing_since              bigint,
    failed_at                  bigint,
    disabled_at                bigint,
    disabled_position          bigint,
    disabled_reason            varbinary(1024),
    queue_id                   bigint NOT NULL,
    content_filter             mediumblob,
    sources                    mediumblob,
    credentials                mediumblob,
    announced_at               bigint,
    PRIMARY KEY (queue_id),
    UNIQUE KEY idx_tenant_name (tenant, name),
    KEY idx_tenant_queue_id (tenant, queue_id),
    KEY idx_previous_secret_expires_at (previous_secret_expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_tenants (
    tenant            varbinary(255) NOT NULL,
    max_subscriptions bigint,
    api_rate          double,
    PRIMARY KEY (tenant)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE waybill_tracked (
    name   varbinary(255) NOT NULL,
    record longtext,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT INTO waybill_meta (name, value) VALUES ('log_head', 0), ('routes_version', -1) ON DUPLICATE KEY UPDATE value = CASE WHEN name = 'log_head' THEN value WHEN value > 0 THEN value + 1 ELSE -1 END;
INSERT INTO waybill_leases (name, holder, expires_at) VALUES ('secrets', -1, 9223372036854775807), ('deleted_queues', -1, 9223372036854775807), ('attempts', -1, 9223372036854775807), ('deliveries', -1, 9223372036854775807), ('dead_letters', -1, 9223372036854775807), ('events', -1, 9223372036854775807), ('history', -1, 9223372036854775807) ON DUPLICATE KEY UPDATE holder = -1, expires_at = 9223372036854775807;
INSERT INTO waybill_meta (name, value) VALUES ('schema_version', 2), ('schema_oldest_binary', 2), ('schema_fence', 2), ('payload_compression', 1) ON DUPLICATE KEY UPDATE value = CASE WHEN name = 'schema_version' AND value < 2 THEN 2 WHEN name = 'schema_oldest_binary' AND value < 2 THEN 2 WHEN name = 'schema_fence' AND value < 2 THEN 2 WHEN name = 'payload_compression' AND value < 1 THEN 1 ELSE value END;
