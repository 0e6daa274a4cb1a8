-- The columns are described in ../postgres/rejected.sql.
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
