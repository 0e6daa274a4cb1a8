-- The columns are described in ../postgres/api_keys.sql.
CREATE TABLE waybill_api_keys (
    id         integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    name       text NOT NULL,
    hash       blob NOT NULL,
    hint       text NOT NULL,
    scopes     text NOT NULL,
    tenant     text,
    created_at integer NOT NULL,
    used_at    integer,
    revoked_at integer,
    expires_at integer,
    queues     blob
);

CREATE UNIQUE INDEX idx_waybill_api_keys_hash
    ON waybill_api_keys (hash);

CREATE INDEX idx_waybill_api_keys_tenant_id
    ON waybill_api_keys (tenant, id);
