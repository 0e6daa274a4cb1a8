-- name: CountByQueue :many
SELECT queue_id, count(*) AS deliveries, CAST(min(due_at) AS integer) AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE state = sqlc.arg(state) AND queue_id > sqlc.arg(after_queue) AND queue_id <= sqlc.arg(last_queue)
    ORDER BY queue_id, created_at LIMIT CAST(sqlc.arg('limit') AS int4)
) counted GROUP BY queue_id;

-- name: CountDeadByQueue :many
SELECT queue_id, count(*) AS deliveries, CAST(min(due_at) AS integer) AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE dead_letter_in > sqlc.arg(after_queue) AND dead_letter_in <= sqlc.arg(last_queue)
    ORDER BY dead_letter_in, created_at LIMIT CAST(sqlc.arg('limit') AS int4)
) counted GROUP BY queue_id;

-- name: EarliestInState :many
SELECT due_at FROM waybill_deliveries WHERE state = sqlc.arg(state) ORDER BY due_at LIMIT 1;

-- name: CountInQueues :many
SELECT queue_id, count(*) AS deliveries, CAST(min(due_at) AS integer) AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE state = sqlc.arg(state) AND queue_id IN (sqlc.slice(queue_ids)) ORDER BY queue_id, created_at LIMIT 1000
) counted GROUP BY queue_id;

-- name: CountDeadInQueues :many
SELECT queue_id, count(*) AS deliveries, CAST(min(due_at) AS integer) AS earliest FROM (
    SELECT queue_id, due_at FROM waybill_deliveries
    WHERE dead_letter_in IN (sqlc.slice(queue_ids)) ORDER BY dead_letter_in, created_at LIMIT 1000
) counted GROUP BY queue_id;
