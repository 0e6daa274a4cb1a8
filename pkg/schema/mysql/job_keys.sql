-- The columns are described in ../postgres/job_keys.sql.
CREATE TABLE waybill_job_keys (
    key_hash    binary(16) NOT NULL,
    public_id   binary(16) NOT NULL,
    delivery_id bigint NOT NULL,
    PRIMARY KEY (key_hash),
    KEY idx_delivery_id (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
