-- name: DeleteLanes :exec
DELETE FROM waybill_lanes WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: NextLane :many
SELECT * FROM waybill_lanes WHERE queue_id = @queue_id AND lane >= @first_lane ORDER BY lane LIMIT 1;

-- name: WalkLanes :many
-- The limit is also named before the slice, which sqlc needs to be the last parameter. CROSS JOIN fixes the tables' order.
SELECT d.id, d.queue_id, d.event_id, d.attempts, d.event_size, d.created_at, d.filter_id, d.lane
FROM waybill_lanes l
CROSS JOIN waybill_deliveries d
WHERE d.id = l.delivery_id AND (d.state = 'pending') = 1
  AND l.queue_id = @queue_id AND l.lane >= @first_lane AND l.lane <= @last_lane
  AND CAST(sqlc.arg('limit') AS int4) > 0 AND l.delivery_id NOT IN (sqlc.slice(except_ids))
ORDER BY l.lane, l.delivery_id
LIMIT CAST(sqlc.arg('limit') AS int4);
