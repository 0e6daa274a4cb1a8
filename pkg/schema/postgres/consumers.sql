-- A named cursor over outbox events. Its queue holds only its dead letters.
CREATE TABLE waybill_consumers (
    queue_id        bigint NOT NULL,
    name            text COLLATE "C" NOT NULL,
    -- A JSON array of patterns.
    event_types     bytea,
    -- Everything up to here is acknowledged.
    position        bigint NOT NULL,
    -- The furthest that the current holder may acknowledge.
    handed_position bigint NOT NULL,
    lease_token     bigint NOT NULL DEFAULT 0,
    -- When the lease or the back-off ends.
    due_at          bigint NOT NULL,
    attempts        bigint NOT NULL DEFAULT 0,
    last_error      text,
    max_attempts    bigint,
    max_backoff     bigint,
    seen_at         bigint NOT NULL,
    -- Events that retention removed before it read them.
    missed          bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (queue_id)
);

CREATE UNIQUE INDEX idx_waybill_consumers_name
    ON waybill_consumers (name);
