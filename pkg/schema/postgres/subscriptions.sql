-- What feeds a queue with outbox events, or with those of sources.
CREATE TABLE waybill_subscriptions (
    tenant                     text COLLATE "C" NOT NULL,
    name                       text COLLATE "C",
    all_tenants                boolean NOT NULL DEFAULT false,
    -- A JSON array of patterns.
    event_types                bytea,
    -- A JSON object: how its requests are made, and what is shown about it.
    options                    bytea,
    -- Encrypted, as are both secrets.
    headers                    bytea,
    secret                     bytea,
    -- Where to find the secret, instead of holding it.
    secret_ref                 text,
    previous_secret            bytea,
    previous_secret_ref        text,
    previous_secret_expires_at bigint,
    created_by                 text NOT NULL,
    -- The first and, roughly, the last failure since the last success.
    failing_since              bigint,
    failed_at                  bigint,
    -- NULL while it is enabled.
    disabled_at                bigint,
    -- The head of the outbox log at that moment.
    disabled_position          bigint,
    -- NULL unless the sender disabled it.
    disabled_reason            text,
    queue_id                   bigint NOT NULL,
    -- An expression in CEL.
    content_filter             bytea,
    -- A JSON array of the names of the sources whose events it takes, in place of outbox events.
    sources                    bytea,
    -- Encrypted: a JSON object.
    credentials                bytea,
    -- When it was announced as failing, until it is announced as recovered.
    announced_at               bigint,
    PRIMARY KEY (queue_id)
);

CREATE UNIQUE INDEX idx_waybill_subscriptions_tenant_name
    ON waybill_subscriptions (tenant, name);
CREATE INDEX idx_waybill_subscriptions_tenant_queue_id
    ON waybill_subscriptions (tenant, queue_id);
CREATE INDEX idx_waybill_subscriptions_previous_secret_expires_at
    ON waybill_subscriptions (previous_secret_expires_at) WHERE previous_secret_expires_at IS NOT NULL;
