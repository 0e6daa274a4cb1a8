-- name: GetSubscriptions :many
SELECT * FROM waybill_subscriptions WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: ListSubscriptions :many
SELECT * FROM waybill_subscriptions WHERE queue_id > @after_id ORDER BY queue_id LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ListTenantSubscriptions :many
SELECT * FROM waybill_subscriptions
WHERE tenant = @tenant AND queue_id > @after_id
ORDER BY tenant, queue_id LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: RoutesOfTenants :many
SELECT s.queue_id, s.tenant, s.all_tenants, s.event_types, s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.tenant IN (sqlc.slice(tenants));

-- name: RoutesOfQueues :many
SELECT s.queue_id, s.tenant, s.all_tenants, s.event_types, s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.queue_id IN (sqlc.slice(queue_ids));

-- name: DisabledQueues :many
SELECT queue_id FROM waybill_subscriptions WHERE disabled_at IS NOT NULL AND queue_id IN (sqlc.slice(queue_ids));

-- name: SizeOfRules :one
SELECT CAST(coalesce(sum(coalesce(length(event_types), 0) + coalesce(length(content_filter), 0)), 0) AS integer)
FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant);

-- name: ExpiredSecrets :many
SELECT queue_id FROM waybill_subscriptions
WHERE previous_secret_expires_at <= @now ORDER BY previous_secret_expires_at LIMIT CAST(sqlc.arg('limit') AS int4);
