-- The columns are described in ../postgres/activity.sql.
CREATE TABLE waybill_activity (
    id     bigint NOT NULL AUTO_INCREMENT,
    tenant varbinary(255) NOT NULL,
    series mediumblob NOT NULL,
    PRIMARY KEY (id),
    UNIQUE KEY idx_tenant (tenant)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
