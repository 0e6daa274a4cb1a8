-- name: InsertLanes :exec
-- takes: []Lane
INSERT INTO waybill_lanes (delivery_id, queue_id, lane)
SELECT unnest(@delivery_id::bigint[]), unnest(@queue_id::bigint[]), unnest(@lane::bigint[]);

-- name: DeleteLanes :exec
DELETE FROM waybill_lanes WHERE delivery_id = ANY(@delivery_ids::bigint[]);

-- name: NextLane :many
SELECT * FROM waybill_lanes WHERE queue_id = @queue_id AND lane >= @first_lane ORDER BY lane LIMIT 1;

-- name: WalkLanes :many
-- takes: LaneWalk
-- returns: Candidate
-- WalkLanes is WalkQueue in (lane, id) order. It locks only the deliveries, and needs at least one id to pass over.
SELECT d.id, d.queue_id, d.event_id, d.attempts, d.event_size, d.created_at, d.filter_id, d.lane
FROM waybill_lanes l, LATERAL (
    SELECT w.id, w.queue_id, w.event_id, w.attempts, w.event_size, w.created_at, w.filter_id, w.lane
    FROM waybill_deliveries w
    WHERE w.id = l.delivery_id AND (w.state = 'pending') IS TRUE
    FOR UPDATE SKIP LOCKED
) d
WHERE l.queue_id = @queue_id AND l.lane >= @first_lane AND l.lane <= @last_lane AND l.delivery_id <> ALL(@except_ids::bigint[])
ORDER BY l.lane, l.delivery_id
LIMIT sqlc.arg('limit');
