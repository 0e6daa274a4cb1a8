-- name: TakeWriteLock :exec
-- Changes nothing, but makes a deferred transaction wait its turn to write. One that has read first cannot wait.
UPDATE waybill_meta SET value = value WHERE false;

-- name: FindEvents :many
SELECT id, public_id, position, type, tenant, subject, erased_at FROM waybill_events WHERE public_id IN (sqlc.slice(public_ids));

-- name: GetEventHeads :many
SELECT id, public_id, position, type, tenant, subject, erased_at FROM waybill_events WHERE id IN (sqlc.slice(ids));

-- name: GetEvents :many
SELECT * FROM waybill_events WHERE id IN (sqlc.slice(ids));

-- name: GetEventSizes :many
SELECT size FROM waybill_events WHERE id IN (sqlc.slice(ids));

-- name: LockEvents :many
SELECT id FROM waybill_events WHERE id IN (sqlc.slice(ids));
