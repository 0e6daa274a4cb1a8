-- The columns are described in ../postgres/subjects.sql.
CREATE TABLE waybill_subjects (
    subject_key binary(16) NOT NULL,
    latest      tinyint(1) NOT NULL,
    joins       bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (subject_key)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
