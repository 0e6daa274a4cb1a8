-- The columns are described in ../postgres/audit.sql.
CREATE TABLE waybill_audit (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    created_at integer NOT NULL,
    actor      text NOT NULL,
    actor_name text NOT NULL,
    via        text NOT NULL,
    address    text NOT NULL,
    action     text NOT NULL,
    target     text NOT NULL,
    tenant     text NOT NULL,
    detail     text NOT NULL
);

CREATE INDEX idx_waybill_audit_created_at
    ON waybill_audit (created_at);
