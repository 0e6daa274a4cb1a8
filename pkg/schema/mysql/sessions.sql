-- The columns are described in ../postgres/sessions.sql.
CREATE TABLE waybill_sessions (
    id         bigint NOT NULL AUTO_INCREMENT,
    hash       binary(32) NOT NULL,
    kind       varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    tenant     varbinary(255) NOT NULL,
    grants     mediumblob NOT NULL,
    uses       bigint NOT NULL DEFAULT 0,
    expires_at bigint NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY idx_hash (hash),
    KEY idx_tenant (tenant),
    KEY idx_expires_at (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
