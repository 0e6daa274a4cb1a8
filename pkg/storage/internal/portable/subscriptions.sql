-- name: InsertSubscription :exec
INSERT INTO waybill_subscriptions (tenant, created_by, queue_id) VALUES (sqlc.arg(tenant), '', sqlc.arg(queue_id));

-- name: UpdateSubscription :exec
-- takes: Subscription
UPDATE waybill_subscriptions
SET tenant = sqlc.arg(tenant), name = sqlc.arg(name), all_tenants = sqlc.arg(all_tenants),
    event_types = sqlc.arg(event_types), options = sqlc.arg(options), headers = sqlc.arg(headers),
    secret = sqlc.arg(secret), secret_ref = sqlc.arg(secret_ref), previous_secret = sqlc.arg(previous_secret),
    previous_secret_ref = sqlc.arg(previous_secret_ref),
    previous_secret_expires_at = sqlc.arg(previous_secret_expires_at), created_by = sqlc.arg(created_by),
    failing_since = sqlc.arg(failing_since), failed_at = sqlc.arg(failed_at), disabled_at = sqlc.arg(disabled_at),
    disabled_position = sqlc.arg(disabled_position), disabled_reason = sqlc.arg(disabled_reason),
    content_filter = sqlc.arg(content_filter), sources = sqlc.arg(sources), credentials = sqlc.arg(credentials),
    announced_at = sqlc.arg(announced_at)
WHERE queue_id = sqlc.arg(queue_id);

-- name: DeleteSubscription :exec
DELETE FROM waybill_subscriptions WHERE queue_id = sqlc.arg(queue_id);

-- name: FindSubscription :many
SELECT * FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant) AND name = sqlc.arg(name) ORDER BY name;

-- name: CountSubscriptions :one
SELECT count(*) FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant);

-- name: TenantQueueIDs :many
-- TenantQueueIDs stops at 20,000, which is as many as a tenant can have.
SELECT queue_id FROM waybill_subscriptions WHERE tenant = sqlc.arg(tenant) ORDER BY tenant, queue_id LIMIT 20000;
