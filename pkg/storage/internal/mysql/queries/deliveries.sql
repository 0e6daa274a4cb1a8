-- name: WalkQueue :many
SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */
    id, queue_id, event_id, attempts, event_size, created_at, filter_id, lane
FROM waybill_deliveries
WHERE state = sqlc.arg(state) AND queue_id = sqlc.arg(queue_id)
  AND (created_at > sqlc.arg(from_time) OR (created_at = sqlc.arg(from_time) AND id >= sqlc.arg(from_id)))
ORDER BY created_at, id
LIMIT ?
FOR UPDATE SKIP LOCKED;

-- name: WalkQueues :many
SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */
    id, queue_id, event_id, attempts, event_size, created_at, filter_id, lane
FROM waybill_deliveries
WHERE state = 'pending' AND queue_id IN (sqlc.slice(queue_ids))
ORDER BY state, queue_id, created_at, id
LIMIT 1000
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
SET state = 'completed', due_at = sqlc.arg(now), review_at = CASE WHEN subject_key IS NOT NULL THEN created_at END
WHERE id = sqlc.arg(id) AND lease_token = sqlc.arg(lease_token) AND state = 'leased' AND due_at > sqlc.arg(valid_at);

-- name: InsertReplay :execlastid
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key,
    review_at, filter_id, lane)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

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
SELECT /*+ INDEX(waybill_deliveries idx_event_id_queue_id) */ * FROM waybill_deliveries
WHERE event_id IN (sqlc.slice(event_ids));

-- name: LinkReplays :exec
UPDATE /*+ JOIN_ORDER(old, n) INDEX(old PRIMARY) INDEX(n idx_event_id_queue_id) */ waybill_deliveries old
JOIN waybill_deliveries n ON n.event_id = old.event_id AND n.queue_id = old.queue_id AND n.replay_of = old.id
SET old.dead_letter_in = NULL, old.replayed_by = n.id
WHERE old.id IN (sqlc.slice(ids));

-- name: EventsInQueue :many
SELECT /*+ INDEX(waybill_deliveries idx_event_id_queue_id) */ event_id FROM waybill_deliveries
WHERE queue_id = sqlc.arg(queue_id) AND created_at >= sqlc.arg(since)
  AND (state <> 'dropped' OR filter_id IS NULL OR filter_id = sqlc.arg(filter_id))
  AND event_id IN (sqlc.slice(event_ids));

-- name: CountInFlight :one
SELECT CAST((SELECT count(*) FROM (
    SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ 1 FROM waybill_deliveries d
    WHERE d.state = 'leased' AND d.queue_id = sqlc.arg(queue_id) ORDER BY d.created_at LIMIT 10000
) leased) + (
    SELECT /*+ INDEX(d idx_state_due_at) */ count(*) FROM waybill_deliveries d
    WHERE d.state = 'dropped' AND d.due_at > sqlc.arg(now) AND d.queue_id = sqlc.arg(same_queue_id)
) AS SIGNED);

-- name: CountInState :one
SELECT count(*) FROM (
    SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */ 1 FROM waybill_deliveries
    WHERE state = sqlc.arg(state) AND queue_id = sqlc.arg(queue_id) ORDER BY created_at LIMIT ?
) counted;

-- name: CountDeadLetters :one
SELECT count(*) FROM (
    SELECT /*+ INDEX(waybill_deliveries idx_dead_letter_in_created_at_id) */ 1 FROM waybill_deliveries
    WHERE dead_letter_in = sqlc.arg(queue_id) ORDER BY created_at LIMIT ?
) counted;

-- name: NewestDeliveries :many
SELECT /*+ INDEX(waybill_deliveries idx_state_queue_id_created_at_id) */ * FROM waybill_deliveries
WHERE state = sqlc.arg(state) AND queue_id = sqlc.arg(queue_id)
  AND (created_at < sqlc.arg(before_time) OR (created_at = sqlc.arg(before_time) AND id < sqlc.arg(before_id)))
ORDER BY created_at DESC, id DESC LIMIT ?;

-- name: NewestDeadLetters :many
SELECT /*+ INDEX(waybill_deliveries idx_dead_letter_in_created_at_id) */ * FROM waybill_deliveries
WHERE dead_letter_in = sqlc.arg(queue_id)
  AND (created_at < sqlc.arg(before_time) OR (created_at = sqlc.arg(before_time) AND id < sqlc.arg(before_id)))
ORDER BY created_at DESC, id DESC LIMIT ?;
