-- name: FindQueue :many
SELECT * FROM waybill_queues WHERE live_name = sqlc.arg(name);

-- name: FindLatestQueue :many
SELECT * FROM waybill_queues WHERE name = sqlc.arg(name) ORDER BY id DESC LIMIT 1;

-- name: UpdateQueue :exec
UPDATE waybill_queues
SET paused = sqlc.arg(paused), retry_schedule = sqlc.arg(retry_schedule), updated_at = sqlc.arg(now)
WHERE id = sqlc.arg(id);

-- name: BuryQueue :exec
UPDATE waybill_queues
SET live_name = NULL, deleted_at = sqlc.arg(deleted_at), sweep_at = sqlc.arg(sweep_at)
WHERE id = sqlc.arg(id);

-- name: PostponeTombstone :exec
UPDATE waybill_queues SET sweep_at = sqlc.arg(sweep_at) WHERE id = sqlc.arg(id);

-- name: NextTombstone :many
SELECT * FROM waybill_queues WHERE sweep_at <= sqlc.arg(now) ORDER BY sweep_at LIMIT 1;

-- name: InsertSource :exec
INSERT INTO waybill_sources (queue_id) VALUES (sqlc.arg(queue_id));

-- name: UpdateSource :exec
UPDATE waybill_sources
SET provider = sqlc.arg(provider), secret = sqlc.arg(secret), delay = sqlc.arg(delay)
WHERE queue_id = sqlc.arg(queue_id);

-- name: DeleteSource :exec
DELETE FROM waybill_sources WHERE queue_id = sqlc.arg(queue_id);
