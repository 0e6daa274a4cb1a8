-- name: AttemptsOfQueue :many
SELECT /*+ INDEX(waybill_attempts idx_queue_id_id) */ * FROM waybill_attempts
WHERE queue_id = sqlc.arg(queue_id) AND id < sqlc.arg(before_id)
ORDER BY queue_id DESC, id DESC LIMIT ?;

-- name: ExcessAttempts :many
SELECT /*+ INDEX(waybill_attempts idx_queue_id_id) */ id FROM waybill_attempts
WHERE queue_id = sqlc.arg(queue_id)
ORDER BY queue_id DESC, id DESC LIMIT 2000 OFFSET ?;

-- name: AttemptsOfDeliveries :many
SELECT /*+ INDEX(waybill_attempts idx_delivery_id) */ id FROM waybill_attempts
WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: OldAttempts :many
SELECT /*+ INDEX(waybill_attempts idx_created_at) */ id
FROM waybill_attempts WHERE created_at <= sqlc.arg(cutoff) ORDER BY created_at LIMIT ?;

-- name: DeleteAttempts :execrows
DELETE /*+ INDEX(waybill_attempts PRIMARY) */ FROM waybill_attempts WHERE id IN (sqlc.slice(ids));

-- name: TryLockAttempts :many
SELECT id FROM waybill_attempts FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;

-- name: GetAttempts :many
SELECT * FROM waybill_attempts FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: RecentOutcomes :many
SELECT /*+ INDEX(waybill_attempts idx_queue_id_id) */ outcome FROM waybill_attempts
WHERE queue_id = sqlc.arg(queue_id) ORDER BY queue_id DESC, id DESC LIMIT 200;
