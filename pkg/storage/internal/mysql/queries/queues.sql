-- name: EnsureQueue :exec
INSERT INTO waybill_queues (name, live_name, kind, tenant, mode, created_at, updated_at)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON DUPLICATE KEY UPDATE id = id;

-- name: LockQueue :many
SELECT * FROM waybill_queues WHERE live_name = sqlc.arg(name) FOR UPDATE;

-- name: LockQueues :many
SELECT * FROM waybill_queues FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) ORDER BY id FOR UPDATE;

-- name: TryLockQueues :many
SELECT * FROM waybill_queues FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids)) FOR UPDATE SKIP LOCKED;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id IN (sqlc.slice(ids));

-- name: ListQueues :many
SELECT * FROM waybill_queues
WHERE live_name > sqlc.arg(after_name) AND kind LIKE sqlc.arg(kind) ORDER BY live_name LIMIT ?;

-- name: OldestByQueue :many
SELECT q.id, CAST(coalesce(CASE WHEN q.max_age IS NULL AND q.live_name IS NOT NULL THEN (
    SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ d.created_at FROM waybill_deliveries d
    WHERE d.state = sqlc.arg(state) AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1
) END, 0) AS SIGNED) AS oldest
FROM waybill_queues q FORCE INDEX (PRIMARY) WHERE q.id > sqlc.arg(after_id) ORDER BY q.id LIMIT ?;

-- name: WalkAgeChecks :many
SELECT /*+ INDEX(waybill_queues idx_age_check_at) */ * FROM waybill_queues
WHERE age_check_at <= sqlc.arg(now) ORDER BY age_check_at LIMIT ? FOR UPDATE SKIP LOCKED;

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id IN (sqlc.slice(queue_ids));

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES (?, 0, 0) ON DUPLICATE KEY UPDATE name = name;

-- name: GetTargets :many
SELECT q.id, q.name, q.kind, q.tenant, q.url, q.timeout,
    s.options, s.headers, s.secret, s.secret_ref, s.previous_secret, s.previous_secret_ref,
    s.previous_secret_expires_at, s.content_filter, s.credentials,
    f.provider, f.options AS source_options, f.secret AS source_secret, f.previous_secret AS source_previous_secret,
    f.previous_secret_expires_at AS source_previous_expires_at
FROM waybill_queues q FORCE INDEX (PRIMARY)
LEFT JOIN waybill_subscriptions s FORCE INDEX (PRIMARY) ON s.queue_id = q.id
LEFT JOIN waybill_sources f FORCE INDEX (PRIMARY) ON f.queue_id = q.id
WHERE q.id IN (sqlc.slice(ids)) AND q.url IS NOT NULL AND q.live_name IS NOT NULL;
