-- The columns are described in ../postgres/sources.sql.
CREATE TABLE waybill_sources (
    provider                   varchar(32) CHARACTER SET ascii COLLATE ascii_bin,
    options                    mediumblob,
    delay                      bigint,
    secret                     mediumblob,
    previous_secret            mediumblob,
    previous_secret_expires_at bigint,
    queue_id                   bigint NOT NULL,
    PRIMARY KEY (queue_id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
