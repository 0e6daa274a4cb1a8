-- The columns are described in ../postgres/forms.sql.
CREATE TABLE waybill_forms (
    hash       binary(32) NOT NULL,
    outcome    mediumblob,
    shown      tinyint(1) NOT NULL DEFAULT false,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hash),
    KEY idx_expires_at (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
