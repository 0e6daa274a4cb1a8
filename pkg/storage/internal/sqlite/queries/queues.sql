-- name: EnsureQueue :exec
INSERT INTO waybill_queues (name, live_name, kind, tenant, mode, created_at, updated_at)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (live_name) DO NOTHING;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id IN (sqlc.slice(ids));

-- name: ListQueues :many
SELECT * FROM waybill_queues
WHERE live_name > @after_name AND kind LIKE @kind ORDER BY live_name LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: OldestByQueue :many
SELECT q.id, CAST(coalesce(CASE WHEN q.max_age IS NULL AND q.live_name IS NOT NULL THEN (
    SELECT d.created_at FROM waybill_deliveries d
    WHERE d.state = @state AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1
) END, 0) AS integer) AS oldest
FROM waybill_queues q WHERE q.id > @after_id ORDER BY q.id LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: WalkAgeChecks :many
SELECT * FROM waybill_queues
WHERE age_check_at <= @now ORDER BY age_check_at LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES (?, 0, 0) ON CONFLICT (name) DO NOTHING;

-- name: GetTargets :many
SELECT q.id, q.name, q.kind, q.tenant, q.url, q.timeout,
    s.options, s.headers, s.secret, s.secret_ref, s.previous_secret, s.previous_secret_ref,
    s.previous_secret_expires_at, s.content_filter, s.credentials,
    f.provider, f.options AS source_options, f.secret AS source_secret, f.previous_secret AS source_previous_secret,
    f.previous_secret_expires_at AS source_previous_expires_at
FROM waybill_queues q
LEFT JOIN waybill_subscriptions s ON s.queue_id = q.id
LEFT JOIN waybill_sources f ON f.queue_id = q.id
WHERE q.id IN (sqlc.slice(ids)) AND q.url IS NOT NULL AND q.live_name IS NOT NULL;
