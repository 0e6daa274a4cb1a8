-- What feeds a queue with outbox events.
CREATE TABLE waybill_subscriptions (
    queue_id                   bigint NOT NULL,
    tenant                     text COLLATE "C" NOT NULL,
    name                       text COLLATE "C",
    all_tenants                boolean NOT NULL DEFAULT false,
    enabled                    boolean NOT NULL DEFAULT true,
    -- A JSON array of patterns.
    event_types                bytea,
    -- A JSON object: body format and signature scheme.
    options                    bytea,
    -- Encrypted, as are both secrets.
    headers                    bytea,
    secret                     bytea,
    -- Where to find the secret, instead of holding it.
    secret_ref                 text,
    previous_secret            bytea,
    previous_secret_expires_at bigint,
    created_by                 text NOT NULL,
    failing_since              bigint,
    disabled_at                bigint,
    disabled_reason            text,
    PRIMARY KEY (queue_id)
);

CREATE UNIQUE INDEX idx_waybill_subscriptions_tenant_name
    ON waybill_subscriptions (tenant, name);
CREATE INDEX idx_waybill_subscriptions_previous_secret_expires_at
    ON waybill_subscriptions (previous_secret_expires_at) WHERE previous_secret_expires_at IS NOT NULL;
