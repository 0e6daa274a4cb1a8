-- name: InsertAttempts :exec
-- takes: []Attempt
INSERT INTO waybill_attempts (delivery_id, queue_id, number, outcome, error, status, duration, response, created_at)
SELECT unnest(@delivery_id::bigint[]), unnest(@queue_id::bigint[]), unnest(@number::bigint[]),
       unnest(@outcome::text[]), unnest(@error::text[]), nullif(unnest(@status::bigint[]), @absent::bigint),
       nullif(unnest(@duration::bigint[]), @absent::bigint), unnest(@response::bytea[]), unnest(@created_at::bigint[]);

-- name: AttemptsOfQueue :many
-- AttemptsOfQueue goes from the newest to the oldest.
SELECT * FROM waybill_attempts
WHERE (queue_id, id) < (@queue_id::bigint, @before_id::bigint) AND queue_id >= @queue_id
ORDER BY queue_id DESC, id DESC LIMIT sqlc.arg('limit');

-- name: ExcessAttempts :many
-- ExcessAttempts goes from the newest to the oldest, and stops at 2,000.
SELECT id FROM waybill_attempts
WHERE queue_id BETWEEN @queue_id::bigint AND @queue_id
ORDER BY queue_id DESC, id DESC LIMIT 2000 OFFSET sqlc.arg('offset');

-- name: AttemptsOfDeliveries :many
SELECT id FROM waybill_attempts WHERE delivery_id = ANY(@delivery_ids::bigint[]);

-- name: OldAttempts :many
SELECT id FROM waybill_attempts WHERE created_at <= @cutoff ORDER BY created_at LIMIT sqlc.arg('limit');

-- name: DeleteAttempts :execrows
DELETE FROM waybill_attempts WHERE id = ANY(@ids::bigint[]);

-- name: TryLockAttempts :many
SELECT id FROM waybill_attempts WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;

-- name: GetAttempts :many
SELECT * FROM waybill_attempts WHERE id = ANY(@ids::bigint[]);

-- name: RecentOutcomes :many
-- RecentOutcomes goes from the newest to the oldest, and stops at 200.
SELECT outcome FROM waybill_attempts
WHERE queue_id BETWEEN @queue_id::bigint AND @queue_id ORDER BY queue_id DESC, id DESC LIMIT 200;
