-- Checked events that were staged in this partition, on their way to the one that is their home.
CREATE TABLE waybill_parcels (
    id     bigint NOT NULL AUTO_INCREMENT,
    home   bigint NOT NULL,
    -- It is random, since an id can come again after a reshard.
    token  bigint NOT NULL,
    events longblob NOT NULL,
    PRIMARY KEY (id),
    KEY idx_home_id (home, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
