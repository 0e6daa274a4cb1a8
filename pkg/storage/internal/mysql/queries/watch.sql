-- name: PollWork :many
SELECT
    CAST(unix_timestamp() * 1000000 + microsecond(now(6)) AS SIGNED) AS taken_at,
    CAST(coalesce((SELECT /*+ INDEX(t PRIMARY) */ t.id
        FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0) AS SIGNED) AS last_staged,
    CAST(coalesce((SELECT /*+ INDEX(t idx_state_due_at) */ t.due_at FROM waybill_deliveries t
        WHERE t.state = 'scheduled' ORDER BY t.due_at LIMIT 1), 0) AS SIGNED) AS next_due,
    CAST(coalesce((SELECT /*+ INDEX(t idx_state_due_at) */ t.due_at FROM waybill_deliveries t
        WHERE t.state = 'leased' ORDER BY t.due_at LIMIT 1), 0) AS SIGNED) AS next_expiry,
    CAST(coalesce(CASE WHEN (SELECT s.joins FROM waybill_subjects s ORDER BY s.subject_key LIMIT 1) IS NOT NULL THEN
        (SELECT /*+ INDEX(t idx_review_at) */ t.review_at FROM waybill_deliveries t
            WHERE t.review_at IS NOT NULL ORDER BY t.review_at LIMIT 1) END, 0) AS SIGNED) AS next_review,
    CAST(coalesce((SELECT /*+ INDEX(t idx_age_check_at) */ t.age_check_at FROM waybill_queues t
        WHERE t.age_check_at IS NOT NULL ORDER BY t.age_check_at LIMIT 1), 0) AS SIGNED) AS next_age_check,
    CAST(coalesce((SELECT /*+ INDEX(t idx_due_at) */ t.due_at FROM waybill_schedules t
        WHERE t.due_at IS NOT NULL ORDER BY t.due_at LIMIT 1), 0) AS SIGNED) AS next_tick,
    CAST(coalesce((SELECT /*+ INDEX(t idx_state_due_at) */ t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0) AS SIGNED) AS last_pending,
    CAST(coalesce((SELECT m.value FROM waybill_meta m
        WHERE m.name = 'schema_oldest_binary'), 0) AS SIGNED) AS oldest_binary,
    CAST(coalesce((SELECT m.value FROM waybill_meta m
        WHERE m.name = 'catalogue_version'), 0) AS SIGNED) AS catalogue_version;

-- name: PollNewest :many
SELECT
    CAST(coalesce((SELECT /*+ INDEX(t PRIMARY) */ t.id
        FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0) AS SIGNED) AS last_staged,
    CAST(coalesce((SELECT /*+ INDEX(t idx_state_due_at) */ t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0) AS SIGNED) AS last_pending;

-- name: RecentlyPending :many
SELECT /*+ INDEX(waybill_deliveries idx_state_due_at) */ queue_id FROM waybill_deliveries
WHERE state = 'pending' AND due_at > sqlc.arg(since) ORDER BY due_at DESC LIMIT ?;

-- name: ScanQueues :many
SELECT q.id, q.held_until, q.next_claim_at, CAST(coalesce(CASE
    WHEN q.url IS NOT NULL AND NOT q.paused AND q.live_name IS NOT NULL THEN (
        SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ d.id FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1)
    END, 0) AS SIGNED) AS first_pending
FROM waybill_queues q FORCE INDEX (PRIMARY)
WHERE q.id > sqlc.arg(after_id) ORDER BY q.id LIMIT ?;
