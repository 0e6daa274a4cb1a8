-- name: AttemptsOfQueue :many
SELECT * FROM waybill_attempts
WHERE queue_id = @queue_id AND id < @before_id
ORDER BY queue_id DESC, id DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ExcessAttempts :many
SELECT id FROM waybill_attempts
WHERE queue_id = @queue_id
ORDER BY queue_id DESC, id DESC LIMIT 2000 OFFSET CAST(sqlc.arg('offset') AS int4);

-- name: AttemptsOfDeliveries :many
SELECT id FROM waybill_attempts WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: OldAttempts :many
SELECT id FROM waybill_attempts WHERE created_at <= @cutoff ORDER BY created_at LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: DeleteAttempts :execrows
DELETE FROM waybill_attempts WHERE id IN (sqlc.slice(ids));

-- name: TryLockAttempts :many
SELECT id FROM waybill_attempts WHERE id IN (sqlc.slice(ids));

-- name: GetAttempts :many
SELECT * FROM waybill_attempts WHERE id IN (sqlc.slice(ids));

-- name: RecentOutcomes :many
SELECT outcome FROM waybill_attempts
WHERE queue_id = sqlc.arg(queue_id) ORDER BY queue_id DESC, id DESC LIMIT 200;
