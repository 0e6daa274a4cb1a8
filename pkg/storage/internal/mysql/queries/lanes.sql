-- name: DeleteLanes :exec
DELETE /*+ INDEX(waybill_lanes PRIMARY) */ FROM waybill_lanes WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: NextLane :many
SELECT /*+ INDEX(waybill_lanes idx_queue_id_lane_delivery_id) */ * FROM waybill_lanes
WHERE queue_id = sqlc.arg(queue_id) AND lane >= sqlc.arg(first_lane) ORDER BY lane LIMIT 1;

-- name: WalkLanes :many
-- This locks the rows of the lanes too, since Vitess does not take FOR UPDATE OF.
SELECT /*+ JOIN_ORDER(l, d) INDEX(l idx_queue_id_lane_delivery_id) INDEX(d PRIMARY) */
    d.id, d.queue_id, d.event_id, d.attempts, d.event_size, d.created_at, d.filter_id, d.lane
FROM waybill_lanes l
JOIN waybill_deliveries d ON d.id = l.delivery_id
WHERE l.queue_id = sqlc.arg(queue_id) AND l.lane >= sqlc.arg(first_lane) AND l.lane <= sqlc.arg(last_lane)
  AND l.delivery_id NOT IN (sqlc.slice(except_ids)) AND d.state = 'pending'
ORDER BY l.lane, l.delivery_id
LIMIT ?
FOR UPDATE SKIP LOCKED;
