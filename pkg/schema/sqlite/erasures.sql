-- The columns are described in ../postgres/erasures.sql.
CREATE TABLE waybill_erasures (
    id          integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    selector    blob,
    progress    blob NOT NULL,
    token       integer NOT NULL,
    created_at  integer NOT NULL,
    finished_at integer NOT NULL DEFAULT 0
);

CREATE INDEX idx_waybill_erasures_finished_at
    ON waybill_erasures (finished_at);
