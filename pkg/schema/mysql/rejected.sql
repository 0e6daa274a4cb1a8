-- The columns are described in ../postgres/rejected.sql.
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
