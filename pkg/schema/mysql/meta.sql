-- The columns are described in ../postgres/meta.sql.
CREATE TABLE waybill_meta (
    name  varbinary(64) NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
