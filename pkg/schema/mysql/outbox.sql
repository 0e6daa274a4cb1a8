-- The columns are described in ../postgres/outbox.sql.
CREATE TABLE waybill_outbox (
    id              bigint NOT NULL AUTO_INCREMENT,
    public_id       binary(16),
    type            varchar(255) NOT NULL,
    payload         longtext,
    payload_bytes   longblob,
    content_type    varchar(255),
    tenant          varchar(255),
    subject         varchar(1024),
    idempotency_key varchar(255),
    source          varchar(1024),
    actor           varchar(255),
    occurred_at     timestamp(6) NULL,
    metadata        longtext,
    PRIMARY KEY (id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
