-- name: CountByQueue :many
-- returns: QueueCount
-- CountByQueue reads up to limit deliveries in the order of their queues. It returns, in any order, how many each queue
-- had and the earliest of their due times.
SELECT queue_id, count(*) AS deliveries, (min(due_at))::bigint AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE state = sqlc.arg(state) AND queue_id > sqlc.arg(after_queue) AND queue_id <= sqlc.arg(last_queue)
    ORDER BY queue_id, created_at LIMIT sqlc.arg('limit')
) counted GROUP BY queue_id;

-- name: CountDeadByQueue :many
-- returns: QueueCount
-- CountDeadByQueue is CountByQueue for dead letters.
SELECT queue_id, count(*) AS deliveries, (min(due_at))::bigint AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE dead_letter_in > sqlc.arg(after_queue) AND dead_letter_in <= sqlc.arg(last_queue)
    ORDER BY dead_letter_in, created_at LIMIT sqlc.arg('limit')
) counted GROUP BY queue_id;

-- name: EarliestInState :many
SELECT due_at FROM waybill_deliveries WHERE state = sqlc.arg(state) ORDER BY due_at LIMIT 1;

-- name: CountInQueues :many
-- returns: QueueCount
-- CountInQueues is CountByQueue for some queues, whose ids must be in ascending order. Its limit is CountedRows.
SELECT counted.queue_id, count(*) AS deliveries, (min(counted.due_at))::bigint AS earliest FROM (
    SELECT d.queue_id, d.due_at FROM (SELECT @state::text AS state, unnest(@queue_ids::bigint[]) AS id) q, LATERAL (
        SELECT w.queue_id, w.due_at FROM waybill_deliveries w
        WHERE w.state = q.state AND w.queue_id = q.id ORDER BY w.created_at LIMIT 1000
    ) d LIMIT 1000
) counted GROUP BY counted.queue_id;

-- name: CountDeadInQueues :many
-- returns: QueueCount
-- CountDeadInQueues is CountInQueues for dead letters.
SELECT counted.queue_id, count(*) AS deliveries, (min(counted.due_at))::bigint AS earliest FROM (
    SELECT d.queue_id, d.due_at FROM (SELECT unnest(@queue_ids::bigint[]) AS id) q, LATERAL (
        SELECT w.queue_id, w.due_at FROM waybill_deliveries w
        WHERE w.dead_letter_in = q.id ORDER BY w.created_at LIMIT 1000
    ) d LIMIT 1000
) counted GROUP BY counted.queue_id;
