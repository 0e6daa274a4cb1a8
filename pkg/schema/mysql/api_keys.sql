-- The columns are described in ../postgres/api_keys.sql.
CREATE TABLE waybill_api_keys (
    id         bigint NOT NULL AUTO_INCREMENT,
    name       varbinary(255) NOT NULL,
    hash       binary(32) NOT NULL,
    hint       varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    scopes     varchar(255) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    tenant     varbinary(255),
    created_at bigint NOT NULL,
    used_at    bigint,
    revoked_at bigint,
    expires_at bigint,
    queues     mediumblob,
    PRIMARY KEY (id),
    UNIQUE KEY idx_hash (hash),
    KEY idx_tenant_id (tenant, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
