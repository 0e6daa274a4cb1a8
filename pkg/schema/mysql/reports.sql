-- The columns are described in ../postgres/reports.sql.
CREATE TABLE waybill_reports (
    delivery_id bigint NOT NULL,
    progress    mediumblob,
    result      mediumblob,
    PRIMARY KEY (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
