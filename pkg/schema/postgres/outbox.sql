-- Where applications stage events with a plain INSERT. Their open transactions hold it, so it must never need
-- altering. It has no checks, which would let a bad event fail the application's own write: the relay sets such
-- rows aside.
CREATE TABLE waybill_outbox (
    id              bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    -- Set by Waybill's own emitters, which have checked the event and returned this id.
    public_id       bytea,
    type            text NOT NULL,
    -- NULL, with no payload_bytes either, means {}.
    payload         text,
    payload_bytes   bytea,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     timestamp with time zone,
    -- In place of occurred_at, for emitters that cannot know the connection's time zone.
    occurred_micros bigint,
    metadata        text,
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);
