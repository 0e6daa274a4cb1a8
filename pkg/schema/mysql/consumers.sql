-- The columns are described in ../postgres/consumers.sql.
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
