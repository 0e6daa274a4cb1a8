-- The columns are described in ../postgres/event_types.sql.
CREATE TABLE waybill_event_types (
    name        varbinary(255) NOT NULL,
    description varbinary(16384) NOT NULL,
    json_schema mediumblob,
    example     mediumblob,
    deprecated  tinyint(1) NOT NULL DEFAULT false,
    options     mediumblob,
    created_at  bigint NOT NULL,
    updated_at  bigint NOT NULL,
    internal    tinyint(1) NOT NULL DEFAULT false,
    validated   tinyint(1) NOT NULL DEFAULT false,
    PRIMARY KEY (name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
