-- The columns are described in ../postgres/archives.sql.
CREATE TABLE waybill_archives (
    id         bigint NOT NULL AUTO_INCREMENT,
    location   varbinary(2048) NOT NULL,
    digests    mediumblob NOT NULL,
    created_at bigint NOT NULL,
    PRIMARY KEY (id),
    KEY idx_created_at (created_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
