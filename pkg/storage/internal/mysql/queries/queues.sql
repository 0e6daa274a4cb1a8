-- name: EnsureQueue :exec
INSERT INTO waybill_queues (name, live_name, kind, tenant, created_at, updated_at)
VALUES (?, ?, ?, '', ?, ?)
ON DUPLICATE KEY UPDATE id = id;

-- name: LockQueue :many
SELECT * FROM waybill_queues WHERE live_name = sqlc.arg(name) FOR UPDATE;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id IN (sqlc.slice(ids));

-- name: ListQueues :many
SELECT * FROM waybill_queues WHERE live_name > sqlc.arg(after_name) AND kind LIKE sqlc.arg(kind) ORDER BY live_name LIMIT ?;

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES (?, 0, 0) ON DUPLICATE KEY UPDATE name = name;
