-- The tenants that have limits of their own. A limit that is NULL is the default.
CREATE TABLE waybill_tenants (
    tenant            text COLLATE "C" NOT NULL,
    max_subscriptions bigint,
    api_rate          double precision,
    PRIMARY KEY (tenant)
);
