-- name: ScanEvents :many
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ScanEventsForward :many
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ScanTenantEvents :many
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events
WHERE tenant = sqlc.arg(tenant) AND position < sqlc.arg(before_position)
ORDER BY tenant DESC, position DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: SomeDeliveriesOfEvents :many
SELECT * FROM waybill_deliveries
WHERE event_id IN (sqlc.slice(event_ids)) ORDER BY event_id LIMIT 2000;
