-- name: DeleteDeliveries :exec
DELETE FROM waybill_deliveries WHERE id = ANY(@ids::bigint[]);

-- name: InsertRemovals :exec
-- takes: []Removal
INSERT INTO waybill_removals (delivery_id, event_id, event_size)
SELECT unnest(@delivery_id::bigint[]), unnest(@event_id::bigint[]), unnest(@event_size::bigint[]);

-- name: ListRemovals :many
SELECT * FROM waybill_removals ORDER BY delivery_id LIMIT sqlc.arg('limit');

-- name: DeleteRemovals :exec
DELETE FROM waybill_removals WHERE delivery_id = ANY(@delivery_ids::bigint[]);

-- name: DeleteUnusedEvents :execrows
-- DeleteUnusedEvents spares the events that have a delivery, and outbox events above the low-water mark.
-- A scalar subquery runs once per event. NOT EXISTS may become a join that reads every delivery.
DELETE FROM waybill_events e
WHERE (e.position IS NULL OR e.position <= @low_water) IS TRUE AND e.id = ANY(@ids::bigint[])
  AND (SELECT d.id FROM waybill_deliveries d WHERE d.event_id = e.id LIMIT 1) IS NULL;

-- name: UnusedEvents :many
-- UnusedEvents returns those that DeleteUnusedEvents would delete.
SELECT e.id FROM waybill_events e
WHERE (e.position IS NULL OR e.position <= sqlc.arg(low_water)) IS TRUE AND e.id = ANY(@ids::bigint[])
  AND (SELECT d.id FROM waybill_deliveries d WHERE d.event_id = e.id LIMIT 1) IS NULL;
