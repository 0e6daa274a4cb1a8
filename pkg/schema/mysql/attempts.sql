-- The columns are described in ../postgres/attempts.sql.
CREATE TABLE waybill_attempts (
    id          bigint NOT NULL AUTO_INCREMENT,
    delivery_id bigint NOT NULL,
    queue_id    bigint NOT NULL,
    number      bigint NOT NULL,
    outcome     varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    error       varbinary(4096) NOT NULL,
    status      bigint,
    duration    bigint,
    response    mediumblob,
    created_at  bigint NOT NULL,
    PRIMARY KEY (id),
    KEY idx_delivery_id (delivery_id),
    KEY idx_created_at (created_at),
    KEY idx_queue_id_id (queue_id, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
