-- name: FindQueue :many
SELECT * FROM waybill_queues WHERE live_name = sqlc.arg(name);

-- name: FindLatestQueue :many
-- FindLatestQueue also finds a deleted queue, if no later one has its name.
SELECT * FROM waybill_queues WHERE name = sqlc.arg(name) ORDER BY id DESC LIMIT 1;

-- name: UpdateQueue :exec
-- takes: Queue
UPDATE waybill_queues
SET paused = sqlc.arg(paused), retry_schedule = sqlc.arg(retry_schedule), url = sqlc.arg(url),
    timeout = sqlc.arg(timeout),
    max_in_flight = sqlc.arg(max_in_flight), rate_limit = sqlc.arg(rate_limit), max_age = sqlc.arg(max_age),
    max_logged_attempts = sqlc.arg(max_logged_attempts), next_claim_at = sqlc.arg(next_claim_at),
    held_until = sqlc.arg(held_until), held_reason = sqlc.arg(held_reason), age_check_at = sqlc.arg(age_check_at),
    supersede_types = sqlc.arg(supersede_types), fair_tenants = sqlc.arg(fair_tenants),
    updated_at = sqlc.arg(updated_at)
WHERE id = sqlc.arg(id);

-- name: SetFanOut :exec
UPDATE waybill_queues SET fan_out = sqlc.arg(fan_out) WHERE id = sqlc.arg(id);

-- name: BuryQueue :exec
-- BuryQueue makes a tombstone: it frees the name, and erases the URL, which may hold a token.
UPDATE waybill_queues
SET live_name = NULL, url = NULL, held_reason = NULL, age_check_at = NULL,
    updated_at = sqlc.arg(updated_at), sweep_at = sqlc.arg(sweep_at)
WHERE id = sqlc.arg(id);

-- name: TombstonesWithURL :many
-- TombstonesWithURL stops at 100.
SELECT * FROM waybill_queues WHERE sweep_at IS NOT NULL AND url IS NOT NULL ORDER BY sweep_at LIMIT 100;

-- name: NextTombstone :many
SELECT * FROM waybill_queues WHERE sweep_at <= sqlc.arg(now) ORDER BY sweep_at LIMIT 1;

-- name: FindSource :many
SELECT s.* FROM waybill_sources s WHERE s.queue_id = (SELECT q.id FROM waybill_queues q WHERE q.live_name = sqlc.arg(name));

-- name: InsertSource :exec
INSERT INTO waybill_sources (queue_id) VALUES (sqlc.arg(queue_id));

-- name: UpdateSource :exec
-- takes: Source
UPDATE waybill_sources
SET provider = sqlc.arg(provider), options = sqlc.arg(options), delay = sqlc.arg(delay), secret = sqlc.arg(secret),
    previous_secret = sqlc.arg(previous_secret), previous_secret_expires_at = sqlc.arg(previous_secret_expires_at)
WHERE queue_id = sqlc.arg(queue_id);

-- name: DeleteSource :exec
DELETE FROM waybill_sources WHERE queue_id = sqlc.arg(queue_id);

-- name: ExpiredSourceSecrets :many
-- ExpiredSourceSecrets stops at 100.
SELECT queue_id FROM waybill_sources WHERE previous_secret_expires_at <= sqlc.arg(now) ORDER BY queue_id LIMIT 100;

-- name: ListQueueIDs :many
-- ListQueueIDs has those of deleted queues too, and stops at 1,000.
SELECT id FROM waybill_queues WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT 1000;
