-- The columns are described in ../postgres/activity.sql.
CREATE TABLE waybill_activity (
    id     integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    tenant text NOT NULL,
    series blob NOT NULL
);

CREATE UNIQUE INDEX idx_waybill_activity_tenant
    ON waybill_activity (tenant);
