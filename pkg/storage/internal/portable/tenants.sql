-- name: GetTenant :many
SELECT * FROM waybill_tenants WHERE tenant = sqlc.arg(tenant);

-- name: ListTenants :many
-- ListTenants stops one after the longest page.
SELECT * FROM waybill_tenants WHERE tenant > sqlc.arg(after_tenant) ORDER BY tenant LIMIT 1001;

-- name: TenantsWithRates :many
SELECT * FROM waybill_tenants WHERE api_rate IS NOT NULL ORDER BY tenant;

-- name: CountTenants :one
SELECT count(*) FROM waybill_tenants;

-- name: InsertTenant :exec
-- takes: Tenant
INSERT INTO waybill_tenants (tenant, max_subscriptions, api_rate)
VALUES (sqlc.arg(tenant), sqlc.arg(max_subscriptions), sqlc.arg(api_rate));

-- name: DeleteTenant :exec
DELETE FROM waybill_tenants WHERE tenant = sqlc.arg(tenant);
