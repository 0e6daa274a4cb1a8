-- The columns are described in ../postgres/events.sql.
CREATE TABLE waybill_events (
    id              bigint NOT NULL AUTO_INCREMENT,
    public_id       binary(16) NOT NULL,
    position        bigint,
    type            varbinary(255) NOT NULL,
    tenant          varbinary(255) NOT NULL,
    subject         varbinary(1024) NOT NULL,
    source          varbinary(1024) NOT NULL,
    actor           varbinary(255) NOT NULL,
    idempotency_key varbinary(255) NOT NULL,
    content_type    varbinary(255) NOT NULL,
    occurred_at     bigint,
    created_at      bigint NOT NULL,
    metadata        mediumblob,
    headers         mediumblob,
    payload         longblob NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY idx_public_id (public_id),
    UNIQUE KEY idx_position (position),
    KEY idx_type_position (type, position),
    KEY idx_tenant_position (tenant, position),
    KEY idx_subject_position (subject, position)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
