-- name: EnsureQueue :exec
INSERT INTO waybill_queues (name, live_name, kind, tenant, mode, created_at, updated_at)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (live_name) DO NOTHING;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id IN (sqlc.slice(ids));

-- name: ListQueues :many
SELECT * FROM waybill_queues WHERE live_name > @after_name AND kind LIKE @kind ORDER BY live_name LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: WalkAgeChecks :many
SELECT * FROM waybill_queues
WHERE age_check_at <= @now ORDER BY age_check_at LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES (?, 0, 0) ON CONFLICT (name) DO NOTHING;
