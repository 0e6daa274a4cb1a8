-- The columns are described in ../postgres/subscriptions.sql.
CREATE TABLE waybill_subscriptions (
    queue_id                   bigint NOT NULL,
    tenant                     varbinary(255) NOT NULL,
    name                       varbinary(128),
    all_tenants                tinyint(1) NOT NULL DEFAULT false,
    enabled                    tinyint(1) NOT NULL DEFAULT true,
    event_types                mediumblob,
    options                    mediumblob,
    headers                    mediumblob,
    secret                     mediumblob,
    secret_ref                 varbinary(1024),
    previous_secret            mediumblob,
    previous_secret_expires_at bigint,
    created_by                 varbinary(255) NOT NULL,
    failing_since              bigint,
    disabled_at                bigint,
    disabled_reason            varbinary(1024),
    PRIMARY KEY (queue_id),
    UNIQUE KEY idx_tenant_name (tenant, name),
    KEY idx_previous_secret_expires_at (previous_secret_expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
