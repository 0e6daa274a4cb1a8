-- name: Now :one
-- Neither part depends on the session's time zone. unix_timestamp(now(6)) does, in the hour that clocks repeat.
SELECT CAST(unix_timestamp() * 1000000 + microsecond(now(6)) AS SIGNED);

-- name: NowFromTable :one
-- NowFromTable is Now for Vitess. It reads no row.
SELECT CAST(unix_timestamp() * 1000000 + microsecond(now(6)) + count(*) AS SIGNED) FROM waybill_meta WHERE false;

-- name: FindEvents :many
SELECT /*+ INDEX(waybill_events idx_public_id) */ id, public_id, position, type, tenant, subject, erased_at
FROM waybill_events WHERE public_id IN (sqlc.slice(public_ids));

-- name: GetEventHeads :many
SELECT id, public_id, position, type, tenant, subject, erased_at FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: GetEvents :many
SELECT * FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: GetEventSizes :many
SELECT size FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: LockEvents :many
SELECT id FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) ORDER BY id FOR UPDATE;

-- name: TryLockEvents :many
SELECT id FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;
