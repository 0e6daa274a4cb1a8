-- The columns are described in ../postgres/removals.sql.
CREATE TABLE waybill_removals (
    delivery_id bigint NOT NULL,
    event_id    bigint NOT NULL,
    event_size  bigint NOT NULL,
    PRIMARY KEY (delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
