-- name: GetSubscriptions :many
SELECT * FROM waybill_subscriptions WHERE queue_id = ANY(@queue_ids::bigint[]);

-- name: ListSubscriptions :many
SELECT * FROM waybill_subscriptions WHERE queue_id > @after_id ORDER BY queue_id LIMIT sqlc.arg('limit');

-- name: ListTenantSubscriptions :many
SELECT * FROM waybill_subscriptions
WHERE (tenant, queue_id) > (@tenant::text, @after_id::bigint) AND tenant <= @tenant
ORDER BY tenant, queue_id LIMIT sqlc.arg('limit');

-- name: RoutesOfTenants :many
-- returns: Route
SELECT s.queue_id, s.tenant, s.all_tenants, s.event_types, s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.tenant = ANY(@tenants::text[]);

-- name: RoutesOfQueues :many
-- returns: Route
SELECT s.queue_id, s.tenant, s.all_tenants, s.event_types, s.content_filter, s.sources, q.mode, q.fair_tenants
FROM waybill_subscriptions s
JOIN waybill_queues q ON q.id = s.queue_id
WHERE s.disabled_at IS NULL AND s.queue_id = ANY(@queue_ids::bigint[]);

-- name: DisabledQueues :many
-- DisabledQueues returns those of the queues whose subscriptions are disabled.
SELECT queue_id FROM waybill_subscriptions WHERE disabled_at IS NOT NULL AND queue_id = ANY(@queue_ids::bigint[]);

-- name: SizeOfRules :one
SELECT coalesce(sum(coalesce(length(event_types), 0) + coalesce(length(content_filter), 0)), 0)::bigint
FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant);

-- name: ExpiredSecrets :many
SELECT queue_id FROM waybill_subscriptions
WHERE previous_secret_expires_at <= @now ORDER BY previous_secret_expires_at LIMIT sqlc.arg('limit');
