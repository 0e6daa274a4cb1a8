-- name: FindKeys :many
SELECT /*+ INDEX(waybill_api_keys idx_hash) */ * FROM waybill_api_keys WHERE hash IN (sqlc.slice(hashes));

-- name: TouchKeys :exec
UPDATE waybill_api_keys FORCE INDEX (PRIMARY) SET used_at = sqlc.arg(used_at) WHERE id IN (sqlc.slice(ids));

-- name: TryLockKeys :many
SELECT * FROM waybill_api_keys FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;
