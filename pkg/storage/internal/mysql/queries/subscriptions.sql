-- name: GetSubscriptions :many
SELECT * FROM waybill_subscriptions FORCE INDEX (PRIMARY) WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: ListSubscriptions :many
SELECT * FROM waybill_subscriptions FORCE INDEX (PRIMARY) WHERE queue_id > sqlc.arg(after_id) ORDER BY queue_id LIMIT ?;

-- name: ListTenantSubscriptions :many
SELECT /*+ INDEX(waybill_subscriptions idx_tenant_queue_id) */ * FROM waybill_subscriptions
WHERE tenant = sqlc.arg(tenant) AND queue_id > sqlc.arg(after_id)
ORDER BY tenant, queue_id LIMIT ?;

-- name: RoutesOfTenants :many
SELECT /*+ INDEX(s idx_tenant_queue_id) */ s.queue_id, s.tenant, s.all_tenants, s.event_types,
    s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.tenant IN (sqlc.slice(tenants));

-- name: RoutesOfQueues :many
SELECT /*+ INDEX(s PRIMARY) */ s.queue_id, s.tenant, s.all_tenants, s.event_types,
    s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.queue_id IN (sqlc.slice(queue_ids));

-- name: DisabledQueues :many
SELECT /*+ INDEX(waybill_subscriptions PRIMARY) */ queue_id FROM waybill_subscriptions
WHERE disabled_at IS NOT NULL AND queue_id IN (sqlc.slice(queue_ids));

-- name: SizeOfRules :one
SELECT CAST(coalesce(sum(coalesce(length(event_types), 0) + coalesce(length(content_filter), 0)), 0) AS SIGNED)
FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant);

-- name: ExpiredSecrets :many
SELECT /*+ INDEX(waybill_subscriptions idx_previous_secret_expires_at) */ queue_id FROM waybill_subscriptions
WHERE previous_secret_expires_at <= sqlc.arg(now) ORDER BY previous_secret_expires_at LIMIT ?;
