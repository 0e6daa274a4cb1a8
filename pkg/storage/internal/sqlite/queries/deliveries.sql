-- name: WalkQueue :many
SELECT id, queue_id, event_id, attempts, event_size, created_at, filter_id, lane
FROM waybill_deliveries
WHERE state = @state AND queue_id = @queue_id
  AND created_at >= @from_time AND (created_at > @from_time OR id >= @from_id)
ORDER BY created_at, id
LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: WalkQueues :many
SELECT id, queue_id, event_id, attempts, event_size, created_at, filter_id, lane
FROM waybill_deliveries
WHERE state = 'pending' AND queue_id IN (sqlc.slice(queue_ids))
ORDER BY queue_id, created_at, id
LIMIT 1000;

-- name: WalkDue :many
SELECT * FROM waybill_deliveries
WHERE state = @state AND due_at <= @cutoff ORDER BY due_at LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: GetDeliveries :many
SELECT * FROM waybill_deliveries WHERE id IN (sqlc.slice(ids));

-- name: LeaseDeliveries :exec
UPDATE waybill_deliveries
SET state = 'leased', attempts = attempts + 1, lease_token = @lease_token, due_at = @due_at
WHERE id IN (sqlc.slice(ids));

-- name: MoveDeliveries :exec
UPDATE waybill_deliveries
SET state = @state, due_at = @due_at, attempts = attempts - @refund,
    dead_letter_in = CASE WHEN @state = 'dead' THEN queue_id END
WHERE id IN (sqlc.slice(ids));

-- name: CompleteDelivery :execrows
UPDATE waybill_deliveries
SET state = 'completed', due_at = @now, review_at = CASE WHEN subject_key IS NOT NULL THEN created_at END
WHERE id = @id AND lease_token = @lease_token AND state = 'leased' AND due_at > @valid_at;

-- name: InsertReplay :execlastid
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key,
    review_at, filter_id, lane)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: ListDeliveries :many
SELECT *
FROM waybill_deliveries
WHERE state = @state
  AND (queue_id, created_at, id)
      > (CAST(@after_queue AS integer), CAST(@after_time AS integer), CAST(@after_id AS integer))
  AND queue_id <= @last_queue
ORDER BY queue_id, created_at, id
LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ListDeadLetters :many
SELECT *
FROM waybill_deliveries
WHERE (dead_letter_in, created_at, id)
    > (CAST(sqlc.narg(after_queue) AS integer), CAST(@after_time AS integer), CAST(@after_id AS integer))
  AND dead_letter_in <= @last_queue
ORDER BY dead_letter_in, created_at, id
LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: DeliveriesOfEvents :many
SELECT * FROM waybill_deliveries WHERE event_id IN (sqlc.slice(event_ids));

-- name: LinkReplays :exec
UPDATE waybill_deliveries
SET dead_letter_in = NULL, replayed_by = (
    SELECT n.id FROM waybill_deliveries n
    WHERE n.event_id = waybill_deliveries.event_id AND n.queue_id = waybill_deliveries.queue_id
        AND n.replay_of = waybill_deliveries.id)
WHERE waybill_deliveries.id IN (sqlc.slice(ids));

-- name: EventsInQueue :many
SELECT event_id FROM waybill_deliveries
WHERE queue_id = @queue_id AND created_at >= @since
  AND (state <> 'dropped' OR filter_id IS NULL OR filter_id = @filter_id)
  AND event_id IN (sqlc.slice(event_ids));

-- name: CountInFlight :one
SELECT CAST((
    SELECT count(*) FROM waybill_deliveries l WHERE l.state = 'leased' AND l.queue_id = @queue_id
) + (
    SELECT count(*) FROM waybill_deliveries c
    WHERE c.state = 'dropped' AND c.due_at > @now AND c.queue_id + 0 = @same_queue_id
) AS integer);

-- name: CountInState :one
SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries
    WHERE state = @state AND queue_id = @queue_id ORDER BY created_at LIMIT CAST(sqlc.arg('limit') AS int4)
) counted;

-- name: CountDeadLetters :one
SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries
    WHERE dead_letter_in = @queue_id ORDER BY created_at LIMIT CAST(sqlc.arg('limit') AS int4)
) counted;

-- name: NewestDeliveries :many
SELECT * FROM waybill_deliveries
WHERE state = @state AND queue_id = @queue_id
  AND (created_at, id) < (CAST(@before_time AS integer), CAST(@before_id AS integer))
ORDER BY created_at DESC, id DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: NewestDeadLetters :many
SELECT * FROM waybill_deliveries
WHERE dead_letter_in = @queue_id
  AND (created_at, id) < (CAST(@before_time AS integer), CAST(@before_id AS integer))
ORDER BY created_at DESC, id DESC LIMIT CAST(sqlc.arg('limit') AS int4);
