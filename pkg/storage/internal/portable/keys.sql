-- name: InsertKey :exec
-- takes: NewKey
INSERT INTO waybill_api_keys (name, hash, hint, scopes, tenant, created_at, expires_at, queues)
VALUES (sqlc.arg(name), sqlc.arg(hash), sqlc.arg(hint), sqlc.arg(scopes), sqlc.arg(tenant), sqlc.arg(created_at),
    sqlc.arg(expires_at), sqlc.arg(queues));

-- name: GetKey :many
-- returns: Key
SELECT * FROM waybill_api_keys WHERE id = sqlc.arg(id);

-- name: ListKeys :many
-- returns: Key
-- ListKeys stops one after the longest page.
SELECT * FROM waybill_api_keys WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT 1001;

-- name: RevokeKey :exec
UPDATE waybill_api_keys SET revoked_at = sqlc.arg(revoked_at) WHERE id = sqlc.arg(id) AND revoked_at IS NULL;

-- name: ListTenantKeys :many
-- returns: Key
-- ListTenantKeys stops one after the longest page.
SELECT * FROM waybill_api_keys WHERE tenant = sqlc.arg(tenant) AND id > sqlc.arg(after_id) ORDER BY tenant, id LIMIT 1001;
