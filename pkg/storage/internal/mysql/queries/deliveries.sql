-- name: WalkQueue :many
SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */ id, event_id, attempts, event_size
FROM waybill_deliveries
WHERE state = sqlc.arg(state) AND queue_id = sqlc.arg(queue_id)
ORDER BY created_at, id
LIMIT ?
FOR UPDATE SKIP LOCKED;

-- name: WalkDue :many
SELECT /*+ INDEX(waybill_deliveries idx_state_due_at) */ *
FROM waybill_deliveries
WHERE state = sqlc.arg(state) AND due_at <= sqlc.arg(cutoff)
ORDER BY due_at
LIMIT ?
FOR UPDATE SKIP LOCKED;

-- name: GetDeliveries :many
SELECT * FROM waybill_deliveries FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: LockDeliveries :many
SELECT * FROM waybill_deliveries FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) ORDER BY id FOR UPDATE;

-- name: TryLockDeliveries :many
SELECT * FROM waybill_deliveries FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;

-- name: LeaseDeliveries :exec
UPDATE waybill_deliveries FORCE INDEX (PRIMARY)
SET state = 'leased', attempts = attempts + 1, lease_token = sqlc.arg(lease_token), due_at = sqlc.arg(due_at)
WHERE id IN (sqlc.slice(ids));

-- name: MoveDeliveries :exec
-- MySQL assigns from left to right, so the CASE sees the new state.
UPDATE waybill_deliveries FORCE INDEX (PRIMARY)
SET state = sqlc.arg(state), due_at = sqlc.arg(due_at), attempts = attempts - sqlc.arg(refund),
    dead_letter_in = CASE WHEN state = 'dead' THEN queue_id END
WHERE id IN (sqlc.slice(ids));

-- name: CompleteDelivery :execrows
UPDATE waybill_deliveries FORCE INDEX (PRIMARY)
SET state = 'completed', due_at = sqlc.arg(now)
WHERE id = sqlc.arg(id) AND lease_token = sqlc.arg(lease_token) AND state = 'leased' AND due_at > sqlc.arg(valid_at);

-- name: InsertReplay :execlastid
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at)
VALUES (?, ?, ?, ?, ?, ?);

-- name: ListDeliveries :many
SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */ *
FROM waybill_deliveries
WHERE state = sqlc.arg(state)
  AND (queue_id > sqlc.arg(after_queue)
    OR (queue_id = sqlc.arg(after_queue) AND created_at > sqlc.arg(after_time))
    OR (queue_id = sqlc.arg(after_queue) AND created_at = sqlc.arg(after_time) AND id > sqlc.arg(after_id)))
  AND queue_id <= sqlc.arg(last_queue)
ORDER BY state, queue_id, created_at, id
LIMIT ?;

-- name: ListDeadLetters :many
SELECT /*+ INDEX(waybill_deliveries idx_dead_letter_in_created_at_id) */ *
FROM waybill_deliveries
WHERE (dead_letter_in > sqlc.arg(after_queue)
    OR (dead_letter_in = sqlc.arg(after_queue) AND created_at > sqlc.arg(after_time))
    OR (dead_letter_in = sqlc.arg(after_queue) AND created_at = sqlc.arg(after_time) AND id > sqlc.arg(after_id)))
  AND dead_letter_in <= sqlc.arg(last_queue)
ORDER BY dead_letter_in, created_at, id
LIMIT ?;

-- name: DeliveriesOfEvents :many
SELECT /*+ INDEX(waybill_deliveries idx_event_id) */ * FROM waybill_deliveries WHERE event_id IN (sqlc.slice(event_ids));
