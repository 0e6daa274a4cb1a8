-- name: ScanEvents :many
-- returns: EventLabels
-- ScanEvents goes from the newest to the oldest.
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT sqlc.arg('limit');

-- name: ScanEventsForward :many
-- returns: EventLabels
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT sqlc.arg('limit');

-- name: ScanTenantEvents :many
-- returns: EventLabels
-- ScanTenantEvents goes from the newest to the oldest.
SELECT id, public_id, position, type, tenant, subject, source, idempotency_key, size, created_at, erased_at
FROM waybill_events
WHERE (tenant, position) < (@tenant::text, sqlc.narg(before_position)::bigint) AND tenant >= @tenant
  AND position IS NOT NULL
ORDER BY tenant DESC, position DESC LIMIT sqlc.arg('limit');

-- name: SomeDeliveriesOfEvents :many
-- SomeDeliveriesOfEvents goes in the order of the events' ids, and stops at SomeDeliveries rows.
SELECT * FROM waybill_deliveries
WHERE event_id = ANY(@event_ids::bigint[]) ORDER BY event_id LIMIT 2000;
