-- name: DeleteDeliveries :exec
DELETE FROM waybill_deliveries WHERE id IN (sqlc.slice(ids));

-- name: ListRemovals :many
SELECT * FROM waybill_removals ORDER BY delivery_id LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: DeleteRemovals :exec
DELETE FROM waybill_removals WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteUnusedEvents :execrows
DELETE FROM waybill_events
WHERE NOT EXISTS (SELECT 1 FROM waybill_deliveries d WHERE d.event_id = waybill_events.id)
  AND (waybill_events.position IS NULL OR waybill_events.position <= @low_water)
  AND waybill_events.id IN (sqlc.slice(ids));

-- name: UnusedEvents :many
SELECT e.id FROM waybill_events e
WHERE (e.position IS NULL OR e.position <= sqlc.arg(low_water)) IS TRUE AND e.id IN (sqlc.slice(ids))
  AND (SELECT d.id FROM waybill_deliveries d WHERE d.event_id = e.id LIMIT 1) IS NULL;
