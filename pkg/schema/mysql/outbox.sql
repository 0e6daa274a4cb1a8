-- The columns are described in ../postgres/outbox.sql.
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
