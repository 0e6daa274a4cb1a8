-- The columns are described in ../postgres/leases.sql.
CREATE TABLE waybill_leases (
    name       varbinary(64) NOT NULL,
    holder     bigint NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
