-- The columns are described in ../postgres/subscriptions.sql.
CREATE TABLE waybill_subscriptions (
    tenant                     text NOT NULL,
    name                       text,
    all_tenants                boolean NOT NULL DEFAULT false,
    event_types                blob,
    options                    blob,
    headers                    blob,
    secret                     blob,
    secret_ref                 text,
    previous_secret            blob,
    previous_secret_ref        text,
    previous_secret_expires_at integer,
    created_by                 text NOT NULL,
    failing_since              integer,
    failed_at                  integer,
    disabled_at                integer,
    disabled_position          integer,
    disabled_reason            text,
    queue_id                   integer NOT NULL,
    content_filter             blob,
    sources                    blob,
    credentials                blob,
    announced_at               integer,
    PRIMARY KEY (queue_id)
);

CREATE UNIQUE INDEX idx_waybill_subscriptions_tenant_name
    ON waybill_subscriptions (tenant, name);
CREATE INDEX idx_waybill_subscriptions_tenant_queue_id
    ON waybill_subscriptions (tenant, queue_id);
CREATE INDEX idx_waybill_subscriptions_previous_secret_expires_at
    ON waybill_subscriptions (previous_secret_expires_at) WHERE previous_secret_expires_at IS NOT NULL;
