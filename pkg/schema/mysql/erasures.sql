-- The columns are described in ../postgres/erasures.sql.
CREATE TABLE waybill_erasures (
    id          bigint NOT NULL AUTO_INCREMENT,
    selector    mediumblob,
    progress    mediumblob NOT NULL,
    token       bigint NOT NULL,
    created_at  bigint NOT NULL,
    finished_at bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (id),
    KEY idx_finished_at (finished_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
