-- The columns are described in ../postgres/lanes.sql.
CREATE TABLE waybill_lanes (
    delivery_id bigint NOT NULL,
    queue_id    bigint NOT NULL,
    lane        bigint NOT NULL,
    PRIMARY KEY (delivery_id),
    KEY idx_queue_id_lane_delivery_id (queue_id, lane, delivery_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
