-- name: WalkQueue :many
-- takes: Walk
-- returns: Candidate
-- WalkQueue is the first step of a claim. It goes in (created_at, id) order, from a place in that order.
SELECT id, queue_id, event_id, attempts, event_size, created_at, filter_id, lane
FROM waybill_deliveries
WHERE state = @state AND queue_id = @queue_id AND (created_at, id) >= (@from_time::bigint, @from_id::bigint)
ORDER BY created_at, id
LIMIT sqlc.arg('limit')
FOR UPDATE SKIP LOCKED;

-- name: WalkQueues :many
-- returns: Candidate
-- WalkQueues is WalkQueue for the pending deliveries of one queue after another, up to SharedWalkRows. The ids must
-- be in ascending order. Before version 17, "queue_id = ANY" would not keep the index's order.
SELECT d.id, d.queue_id, d.event_id, d.attempts, d.event_size, d.created_at, d.filter_id, d.lane
FROM (SELECT unnest(@queue_ids::bigint[]) AS id) q, LATERAL (
    SELECT w.id, w.queue_id, w.event_id, w.attempts, w.event_size, w.created_at, w.filter_id, w.lane
    FROM waybill_deliveries w
    WHERE w.state = 'pending' AND w.queue_id = q.id
    ORDER BY w.created_at, w.id
    FOR UPDATE SKIP LOCKED
) d
LIMIT 1000;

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
-- LeaseDeliveries checks nothing: the caller has locked the rows and looked at them.
UPDATE waybill_deliveries
SET state = 'leased', attempts = attempts + 1, lease_token = @lease_token, due_at = @due_at
WHERE id = ANY(@ids::bigint[]);

-- name: MoveDeliveries :exec
-- MoveDeliveries checks nothing: the caller has locked the rows and looked at them.
UPDATE waybill_deliveries
SET state = @state, due_at = @due_at, attempts = attempts - @refund,
    dead_letter_in = CASE WHEN @state = 'dead' THEN queue_id END
WHERE id = ANY(@ids::bigint[]);

-- name: CompleteDelivery :execrows
-- CompleteDelivery checks the lease itself, and returns the number of rows that it changed.
-- It runs under the caller's planner settings. IS TRUE hides the state from the planner, leaving the primary key.
UPDATE waybill_deliveries
SET state = 'completed', due_at = @now, review_at = CASE WHEN subject_key IS NOT NULL THEN created_at END
WHERE id = @id AND lease_token = @lease_token AND (state = 'leased' AND due_at > @valid_at) IS TRUE;

-- name: InsertDeliveries :exec
-- takes: []NewDelivery
-- InsertDeliveries gives ids in the order of its rows.
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key,
    review_at, filter_id, lane)
SELECT unnest(@queue_id::bigint[]), unnest(@event_id::bigint[]), unnest(@state::text[]),
       unnest(@event_size::bigint[]), unnest(@created_at::bigint[]), unnest(@due_at::bigint[]),
       nullif(unnest(@replay_of::bigint[]), @absent::bigint), unnest(@subject_key::bytea[]),
       nullif(unnest(@review_at::bigint[]), @absent::bigint), nullif(unnest(@filter_id::bigint[]), @absent::bigint),
       nullif(unnest(@lane::bigint[]), @absent::bigint);

-- name: InsertReplay :one
-- takes: NewDelivery
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, replay_of, subject_key,
    review_at, filter_id, lane)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
RETURNING id;

-- name: ListDeliveries :many
-- takes: DeliveryPage
SELECT *
FROM waybill_deliveries
WHERE state = @state
  AND (queue_id, created_at, id) > (@after_queue::bigint, @after_time::bigint, @after_id::bigint)
  AND queue_id <= @last_queue
ORDER BY queue_id, created_at, id
LIMIT sqlc.arg('limit');

-- name: ListDeadLetters :many
-- takes: DeadLetterPage
SELECT *
FROM waybill_deliveries
WHERE (dead_letter_in, created_at, id) > (sqlc.narg(after_queue)::bigint, @after_time::bigint, @after_id::bigint)
  AND dead_letter_in <= @last_queue
ORDER BY dead_letter_in, created_at, id
LIMIT sqlc.arg('limit');

-- name: DeliveriesOfEvents :many
SELECT * FROM waybill_deliveries WHERE event_id = ANY(@event_ids::bigint[]);

-- name: LinkReplays :exec
-- LinkReplays marks deliveries whose replays have been inserted into their own queue.
UPDATE waybill_deliveries old
SET dead_letter_in = NULL, replayed_by = (
    SELECT n.id FROM waybill_deliveries n
    WHERE (n.event_id, n.queue_id) >= (old.event_id, old.queue_id) AND n.event_id <= old.event_id
        AND n.replay_of = old.id
    ORDER BY n.event_id, n.queue_id LIMIT 1)
WHERE old.id = ANY(@ids::bigint[]);

-- name: EventsInQueue :many
-- EventsInQueue returns those of the events that have a delivery in the queue, created at since or later.
-- One that an earlier filter has dropped does not count.
SELECT event_id FROM waybill_deliveries
WHERE queue_id = @queue_id AND created_at >= @since
  AND (state <> 'dropped' OR filter_id IS NULL OR filter_id = @filter_id)
  AND event_id = ANY(@event_ids::bigint[]) ORDER BY event_id;

-- name: CountInFlight :one
-- CountInFlight counts a queue's leased deliveries, and the cancelled ones that their holders have not let go.
-- The "+ 0" keeps the planner off the index that would cross all that the queue has ever dropped.
-- The queue is given twice because sqlc cannot use one name in two of MySQL's subqueries.
SELECT ((SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries l
    WHERE l.state = 'leased' AND l.queue_id = @queue_id ORDER BY l.created_at LIMIT 10000
) leased) + (SELECT count(*) FROM (
    SELECT 1 FROM waybill_deliveries c
    WHERE c.state = 'dropped' AND c.due_at > @now AND c.queue_id + 0 = @same_queue_id ORDER BY c.due_at LIMIT 10000
) cancelled))::bigint;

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

-- name: NewestDeliveries :many
-- takes: NewestPage
-- NewestDeliveries goes through one queue, from the newest to the oldest.
SELECT * FROM waybill_deliveries
WHERE state = @state AND queue_id = @queue_id
  AND (created_at, id) < (@before_time::bigint, @before_id::bigint)
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg('limit');

-- name: NewestDeadLetters :many
-- NewestDeadLetters goes through one queue, from the newest to the oldest.
SELECT * FROM waybill_deliveries
WHERE dead_letter_in = @queue_id
  AND (created_at, id) < (@before_time::bigint, @before_id::bigint)
ORDER BY created_at DESC, id DESC LIMIT sqlc.arg('limit');
