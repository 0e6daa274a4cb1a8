-- name: ReadLog :many
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events WHERE position > sqlc.arg(after_position) ORDER BY position LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ReadLogBySubject :many
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE subject = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY subject, position
LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ReadLogByTenant :many
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE tenant = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY tenant, position
LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ReadLogByType :many
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE type = sqlc.arg(label) AND position > sqlc.arg(after_position)
ORDER BY type, position
LIMIT CAST(sqlc.arg('limit') AS int4);
