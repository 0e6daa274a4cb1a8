-- name: FindKeys :many
SELECT * FROM waybill_api_keys WHERE hash IN (sqlc.slice(hashes));

-- name: TouchKeys :exec
UPDATE waybill_api_keys SET used_at = @used_at WHERE id IN (sqlc.slice(ids));

-- name: TryLockKeys :many
SELECT * FROM waybill_api_keys WHERE id IN (sqlc.slice(ids));
