-- The columns are described in ../postgres/tenants.sql.
CREATE TABLE waybill_tenants (
    tenant            text NOT NULL,
    max_subscriptions integer,
    api_rate          real,
    PRIMARY KEY (tenant)
);
