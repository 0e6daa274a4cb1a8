-- The columns are described in ../postgres/consumers.sql.
CREATE TABLE waybill_consumers (
    queue_id        bigint NOT NULL,
    name            varbinary(128) NOT NULL,
    event_types     mediumblob,
    position        bigint NOT NULL,
    handed_position bigint NOT NULL,
    lease_token     bigint NOT NULL DEFAULT 0,
    due_at          bigint NOT NULL,
    attempts        bigint NOT NULL DEFAULT 0,
    last_error      varbinary(4096),
    max_attempts    bigint,
    max_backoff     bigint,
    seen_at         bigint NOT NULL,
    missed          bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (queue_id),
    UNIQUE KEY idx_name (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
