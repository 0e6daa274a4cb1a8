-- name: WalkQueue :many
SELECT id, event_id, attempts, event_size, created_at
FROM waybill_deliveries
WHERE state = @state AND queue_id = @queue_id AND created_at >= @since
ORDER BY created_at, id
LIMIT sqlc.arg('limit')
FOR UPDATE SKIP LOCKED;

-- name: WalkDue :many
SELECT *
FROM waybill_deliveries
WHERE state = @state AND due_at <= @cutoff
ORDER BY due_at
LIMIT sqlc.arg('limit')
FOR UPDATE SKIP LOCKED;

-- name: GetDeliveries :many
SELECT * FROM waybill_deliveries WHERE id = ANY(@ids::bigint[]);

-- name: LockDeliveries :many
SELECT * FROM waybill_deliveries WHERE id = ANY(@ids::bigint[]) ORDER BY id FOR UPDATE;

-- name: TryLockDeliveries :many
SELECT * FROM waybill_deliveries WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;

-- name: LeaseDeliveries :exec
UPDATE waybill_deliveries
SET state = 'leased', attempts = attempts + 1, lease_token = @lease_token, due_at = @due_at
WHERE id = ANY(@ids::bigint[]);

-- name: MoveDeliveries :exec
UPDATE waybill_deliveries
SET state = @state, due_at = @due_at, attempts = attempts - @refund,
    dead_letter_in = CASE WHEN @state = 'dead' THEN queue_id END
WHERE id = ANY(@ids::bigint[]);

-- name: CompleteDelivery :execrows
-- This runs under the caller's planner settings. IS TRUE hides the state from the planner, leaving the primary key.
UPDATE waybill_deliveries
SET state = 'completed', due_at = @now, review_at = CASE WHEN subject_key IS NOT NULL THEN created_at END
WHERE id = @id AND lease_token = @lease_token AND (state = 'leased' AND due_at > @valid_at) IS TRUE;

-- name: InsertDeliveries :exec
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key, review_at)
SELECT unnest(@queue_ids::bigint[]), unnest(@event_ids::bigint[]), unnest(@states::text[]),
       unnest(@event_sizes::bigint[]), unnest(@created_ats::bigint[]), unnest(@due_ats::bigint[]),
       nullif(unnest(@replay_ofs::bigint[]), @absent::bigint), unnest(@subject_keys::bytea[]),
       nullif(unnest(@review_ats::bigint[]), @absent::bigint);

-- name: InsertReplay :one
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key, review_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
RETURNING id;

-- name: ListDeliveries :many
SELECT *
FROM waybill_deliveries
WHERE state = @state
  AND (queue_id, created_at, id) > (@after_queue::bigint, @after_time::bigint, @after_id::bigint)
  AND queue_id <= @last_queue
ORDER BY queue_id, created_at, id
LIMIT sqlc.arg('limit');

-- name: ListDeadLetters :many
SELECT *
FROM waybill_deliveries
WHERE (dead_letter_in, created_at, id) > (sqlc.narg(after_queue)::bigint, @after_time::bigint, @after_id::bigint)
  AND dead_letter_in <= @last_queue
ORDER BY dead_letter_in, created_at, id
LIMIT sqlc.arg('limit');

-- name: DeliveriesOfEvents :many
SELECT * FROM waybill_deliveries WHERE event_id = ANY(@event_ids::bigint[]);

-- name: LinkReplays :exec
UPDATE waybill_deliveries old
SET dead_letter_in = NULL, replayed_by = (
    SELECT n.id FROM waybill_deliveries n
    WHERE (n.event_id, n.queue_id) >= (old.event_id, old.queue_id) AND n.event_id <= old.event_id AND n.replay_of = old.id
    ORDER BY n.event_id, n.queue_id LIMIT 1)
WHERE old.id = ANY(@ids::bigint[]);

-- name: EventsInQueue :many
SELECT event_id FROM waybill_deliveries
WHERE queue_id = @queue_id AND created_at >= @since AND event_id = ANY(@event_ids::bigint[]) ORDER BY event_id;

-- name: CountInState :one
SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries
    WHERE state = @state AND queue_id = @queue_id ORDER BY created_at LIMIT sqlc.arg('limit')
) counted;

-- name: CountDeadLetters :one
SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries
    WHERE dead_letter_in = @queue_id ORDER BY created_at LIMIT sqlc.arg('limit')
) counted;
