-- The columns are described in ../postgres/tenants.sql.
CREATE TABLE waybill_tenants (
    tenant            varbinary(255) NOT NULL,
    max_subscriptions bigint,
    api_rate          double,
    PRIMARY KEY (tenant)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
