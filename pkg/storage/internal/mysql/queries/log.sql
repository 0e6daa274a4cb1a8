-- name: ReadLog :many
SELECT /*+ INDEX(waybill_events idx_position) */ id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events WHERE position > sqlc.arg(after_position) ORDER BY position LIMIT ?;

-- name: ReadLogBySubject :many
SELECT /*+ INDEX(waybill_events idx_subject_position) */ id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE subject = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY subject, position
LIMIT ?;

-- name: ReadLogByTenant :many
SELECT /*+ INDEX(waybill_events idx_tenant_position) */ id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE tenant = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY tenant, position
LIMIT ?;

-- name: ReadLogByType :many
SELECT /*+ INDEX(waybill_events idx_type_position) */ id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE type = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY type, position
LIMIT ?;
