-- name: DeleteDeliveries :exec
DELETE /*+ INDEX(waybill_deliveries PRIMARY) */ FROM waybill_deliveries WHERE id IN (sqlc.slice(ids));

-- name: ListRemovals :many
SELECT * FROM waybill_removals ORDER BY delivery_id LIMIT ?;

-- name: DeleteRemovals :exec
DELETE /*+ INDEX(waybill_removals PRIMARY) */ FROM waybill_removals WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteUnusedEvents :execrows
-- A scalar subquery runs once per event. NOT EXISTS may become a join that reads, and locks, every delivery.
DELETE /*+ INDEX(waybill_events PRIMARY) */ FROM waybill_events
WHERE (waybill_events.position IS NULL OR waybill_events.position <= sqlc.arg(low_water))
  AND waybill_events.id IN (sqlc.slice(ids))
  AND (SELECT /*+ INDEX(d idx_event_id_queue_id) */ d.id FROM waybill_deliveries d
      WHERE d.event_id = waybill_events.id LIMIT 1) IS NULL;

-- name: UnusedEvents :many
SELECT e.id FROM waybill_events e FORCE INDEX (PRIMARY)
WHERE (e.position IS NULL OR e.position <= sqlc.arg(low_water)) AND e.id IN (sqlc.slice(ids))
  AND (SELECT /*+ INDEX(d idx_event_id_queue_id) */ d.id FROM waybill_deliveries d WHERE d.event_id = e.id LIMIT 1) IS NULL;
