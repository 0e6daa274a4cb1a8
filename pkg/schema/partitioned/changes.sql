-- The common settings that have changed in the first partition, until every other has copied them.
CREATE TABLE waybill_changes (
    version bigint NOT NULL,
    kind    varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    name    varbinary(255) NOT NULL,
    -- What cannot be read from the setting itself later.
    detail  mediumblob,
    PRIMARY KEY (version)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
