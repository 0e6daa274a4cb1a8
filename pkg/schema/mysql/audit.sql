-- The columns are described in ../postgres/audit.sql.
CREATE TABLE waybill_audit (
    id         bigint NOT NULL AUTO_INCREMENT,
    created_at bigint NOT NULL,
    actor      varbinary(255) NOT NULL,
    actor_name varbinary(255) NOT NULL,
    via        varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    address    varbinary(255) NOT NULL,
    action     varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    target     varbinary(255) NOT NULL,
    tenant     varbinary(255) NOT NULL,
    detail     varbinary(1024) NOT NULL,
    PRIMARY KEY (id),
    KEY idx_created_at (created_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
