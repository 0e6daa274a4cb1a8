-- The columns are described in ../postgres/archives.sql.
CREATE TABLE waybill_archives (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    location   text NOT NULL,
    digests    blob NOT NULL,
    created_at integer NOT NULL
);

CREATE INDEX idx_waybill_archives_created_at
    ON waybill_archives (created_at);
