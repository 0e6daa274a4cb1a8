-- name: EnsureQueue :exec
INSERT INTO waybill_queues (name, live_name, kind, tenant, created_at, updated_at)
VALUES ($1, $2, $3, '', $4, $5)
ON CONFLICT (live_name) DO NOTHING;

-- name: LockQueue :many
SELECT * FROM waybill_queues WHERE live_name = @name FOR UPDATE;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id = ANY(@ids::bigint[]);

-- name: ListQueues :many
SELECT * FROM waybill_queues WHERE live_name > @after_name AND kind LIKE @kind ORDER BY live_name LIMIT sqlc.arg('limit');

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id = ANY(@queue_ids::bigint[]);

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES ($1, 0, 0) ON CONFLICT (name) DO NOTHING;
