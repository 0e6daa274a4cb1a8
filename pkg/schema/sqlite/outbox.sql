-- The columns are described in ../postgres/outbox.sql.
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
