-- name: EnsureQueue :exec
-- takes: NewQueue
-- EnsureQueue does nothing if the name is taken.
INSERT INTO waybill_queues (name, live_name, kind, tenant, mode, created_at, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (live_name) DO NOTHING;

-- name: LockQueue :many
SELECT * FROM waybill_queues WHERE live_name = @name FOR UPDATE;

-- name: LockQueues :many
SELECT * FROM waybill_queues WHERE id = ANY(@ids::bigint[]) ORDER BY id FOR UPDATE;

-- name: TryLockQueues :many
SELECT * FROM waybill_queues WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;

-- name: GetQueues :many
SELECT * FROM waybill_queues WHERE id = ANY(@ids::bigint[]);

-- name: ListQueues :many
-- ListQueues takes a LIKE pattern for the kind.
SELECT * FROM waybill_queues
WHERE live_name > @after_name AND kind LIKE @kind ORDER BY live_name LIMIT sqlc.arg('limit');

-- name: OldestByQueue :many
-- returns: QueueAge
-- OldestByQueue gives each queue's earliest creation time in a state, or 0 if it has none or has its own maximum age.
SELECT q.id, coalesce(CASE WHEN q.max_age IS NULL AND q.live_name IS NOT NULL THEN (
    SELECT d.created_at FROM waybill_deliveries d
    WHERE d.state = @state AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1
) END, 0)::bigint AS oldest
FROM waybill_queues q WHERE q.id > @after_id ORDER BY q.id LIMIT sqlc.arg('limit');

-- name: WalkAgeChecks :many
SELECT * FROM waybill_queues
WHERE age_check_at <= @now ORDER BY age_check_at LIMIT sqlc.arg('limit') FOR UPDATE SKIP LOCKED;

-- name: GetSources :many
SELECT * FROM waybill_sources WHERE queue_id = ANY(@queue_ids::bigint[]);

-- name: EnsureElection :exec
INSERT INTO waybill_leases (name, holder, expires_at) VALUES ($1, 0, 0) ON CONFLICT (name) DO NOTHING;

-- name: GetTargets :many
-- returns: Target
-- GetTargets reads the live queues that have a URL, each with its source or subscription.
-- The ids are repeated in each join so that no plan, however stale, reads a whole table. IS TRUE keeps the
-- planner off the index of names.
SELECT q.id, q.name, q.kind, q.tenant, q.url, q.timeout,
    s.options, s.headers, s.secret, s.secret_ref, s.previous_secret, s.previous_secret_ref,
    s.previous_secret_expires_at, s.content_filter, s.credentials,
    f.provider, f.options AS source_options, f.secret AS source_secret, f.previous_secret AS source_previous_secret,
    f.previous_secret_expires_at AS source_previous_expires_at
FROM waybill_queues q
LEFT JOIN waybill_subscriptions s ON s.queue_id = q.id AND s.queue_id = ANY(@ids::bigint[])
LEFT JOIN waybill_sources f ON f.queue_id = q.id AND f.queue_id = ANY(@ids::bigint[])
WHERE q.id = ANY(@ids::bigint[]) AND q.url IS NOT NULL AND (q.live_name IS NOT NULL) IS TRUE;
