-- A cursor over the outbox log. It has the name of its queue, which holds only its dead letters.
CREATE TABLE waybill_consumers (
    -- A JSON array of patterns.
    event_types      bytea,
    max_attempts     bigint,
    max_backoff      bigint,
    -- Every event up to here has been dealt with.
    position         bigint NOT NULL DEFAULT 0,
    -- Zero while nobody holds the consumer.
    lease_token      bigint NOT NULL DEFAULT 0,
    -- When the lease or the back-off ends.
    due_at           bigint NOT NULL DEFAULT 0,
    -- How many events the holder was given.
    handed_count     bigint NOT NULL DEFAULT 0,
    -- The last of them.
    handed_position  bigint NOT NULL DEFAULT 0,
    -- No event after those matches, up to here.
    scanned_position bigint NOT NULL DEFAULT 0,
    -- The delivery, if the holder was given a redriven dead letter.
    redrive_id       bigint,
    -- Of the last lease that an ack ended.
    acked_token      bigint NOT NULL DEFAULT 0,
    -- Failures since the cursor last moved.
    attempts         bigint NOT NULL DEFAULT 0,
    last_error       text,
    -- Events up to here go one at a time, since a batch of them failed.
    singly_until     bigint NOT NULL DEFAULT 0,
    seen_at          bigint NOT NULL DEFAULT 0,
    -- Events that retention removed before it read them, since its last ack.
    missed           bigint NOT NULL DEFAULT 0,
    queue_id         bigint NOT NULL,
    -- An expression in CEL.
    content_filter   bytea,
    PRIMARY KEY (queue_id)
);
