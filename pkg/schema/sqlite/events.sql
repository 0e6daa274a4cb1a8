-- The columns are described in ../postgres/events.sql.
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

CREATE UNIQUE INDEX idx_waybill_events_public_id
    ON waybill_events (public_id);
CREATE UNIQUE INDEX idx_waybill_events_position
    ON waybill_events (position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_type_position
    ON waybill_events (type, position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_tenant_position
    ON waybill_events (tenant, position) WHERE position IS NOT NULL;
CREATE INDEX idx_waybill_events_subject_position
    ON waybill_events (subject, position) WHERE position IS NOT NULL;
