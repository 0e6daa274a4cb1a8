-- name: PollWork :many
SELECT
    CAST((julianday('now') - 2440587.5) * 86400000000 AS integer) AS taken_at,
    CAST(coalesce((SELECT t.id FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0) AS integer) AS last_staged,
    CAST(coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'scheduled' ORDER BY t.due_at LIMIT 1), 0) AS integer) AS next_due,
    CAST(coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'leased' ORDER BY t.due_at LIMIT 1), 0) AS integer) AS next_expiry,
    CAST(coalesce(CASE WHEN (SELECT s.joins FROM waybill_subjects s ORDER BY s.subject_key LIMIT 1) IS NOT NULL THEN
        (SELECT t.review_at FROM waybill_deliveries t
            WHERE t.review_at IS NOT NULL ORDER BY t.review_at LIMIT 1) END, 0) AS integer) AS next_review,
    CAST(coalesce((SELECT t.age_check_at FROM waybill_queues t
        WHERE t.age_check_at IS NOT NULL ORDER BY t.age_check_at LIMIT 1), 0) AS integer) AS next_age_check,
    CAST(coalesce((SELECT t.due_at FROM waybill_schedules t
        WHERE t.due_at IS NOT NULL ORDER BY t.due_at LIMIT 1), 0) AS integer) AS next_tick,
    CAST(coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0) AS integer) AS last_pending,
    CAST(coalesce((SELECT m.value FROM waybill_meta m
        WHERE m.name = 'schema_oldest_binary'), 0) AS integer) AS oldest_binary,
    CAST(coalesce((SELECT m.value FROM waybill_meta m
        WHERE m.name = 'catalogue_version'), 0) AS integer) AS catalogue_version;

-- name: PollNewest :many
SELECT
    CAST(coalesce((SELECT t.id FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0) AS integer) AS last_staged,
    CAST(coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0) AS integer) AS last_pending;

-- name: RecentlyPending :many
SELECT queue_id FROM waybill_deliveries
WHERE state = 'pending' AND due_at > @since ORDER BY due_at DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: ScanQueues :many
SELECT q.id, q.held_until, q.next_claim_at, CAST(coalesce(CASE
    WHEN q.url IS NOT NULL AND NOT q.paused AND q.live_name IS NOT NULL THEN (
        SELECT d.id FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1)
    END, 0) AS integer) AS first_pending
FROM waybill_queues q
WHERE q.id > @after_id ORDER BY q.id LIMIT CAST(sqlc.arg('limit') AS int4);
