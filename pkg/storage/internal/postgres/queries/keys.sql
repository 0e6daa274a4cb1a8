-- name: FindKeys :many
-- returns: Key
SELECT * FROM waybill_api_keys WHERE hash = ANY(@hashes::bytea[]);

-- name: TouchKeys :exec
UPDATE waybill_api_keys SET used_at = @used_at WHERE id = ANY(@ids::bigint[]);

-- name: TryLockKeys :many
-- returns: Key
SELECT * FROM waybill_api_keys WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;
