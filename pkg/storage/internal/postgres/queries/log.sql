-- name: ReadLog :many
-- returns: LogEntry
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events WHERE position > sqlc.arg(after_position) ORDER BY position LIMIT sqlc.arg('limit');

-- name: ReadLogBySubject :many
-- returns: LogEntry
-- With = instead, the index on position alone would also give this order, and could be read from end to end.
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE (subject, position) > (@label::text, sqlc.narg(after_position)::bigint) AND subject <= @label
  AND position IS NOT NULL
ORDER BY subject, position
LIMIT sqlc.arg('limit');

-- name: ReadLogByTenant :many
-- returns: LogEntry
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE (tenant, position) > (@label::text, sqlc.narg(after_position)::bigint) AND tenant <= @label
  AND position IS NOT NULL
ORDER BY tenant, position
LIMIT sqlc.arg('limit');

-- name: ReadLogByType :many
-- returns: LogEntry
SELECT id, position, type, tenant, subject, source, size, created_at, erased_at
FROM waybill_events
WHERE (type, position) > (@label::text, sqlc.narg(after_position)::bigint) AND type <= @label AND position IS NOT NULL
ORDER BY type, position
LIMIT sqlc.arg('limit');
