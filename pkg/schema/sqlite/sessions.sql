-- The columns are described in ../postgres/sessions.sql.
CREATE TABLE waybill_sessions (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    hash       blob NOT NULL,
    kind       text NOT NULL,
    tenant     text NOT NULL,
    grants     blob NOT NULL,
    uses       integer NOT NULL DEFAULT 0,
    expires_at integer NOT NULL
);

CREATE UNIQUE INDEX idx_waybill_sessions_hash
    ON waybill_sessions (hash);

CREATE INDEX idx_waybill_sessions_tenant
    ON waybill_sessions (tenant);

CREATE INDEX idx_waybill_sessions_expires_at
    ON waybill_sessions (expires_at);
