-- name: PollWork :many
-- returns: Work
-- PollWork looks for every kind of background work at once. A field of its one row is 0 if there is none.
SELECT
    (extract(epoch FROM statement_timestamp()) * 1000000)::bigint AS taken_at,
    coalesce((SELECT t.id FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0)::bigint AS last_staged,
    coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'scheduled' ORDER BY t.due_at LIMIT 1), 0)::bigint AS next_due,
    coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'leased' ORDER BY t.due_at LIMIT 1), 0)::bigint AS next_expiry,
    coalesce(CASE WHEN (SELECT s.joins FROM waybill_subjects s ORDER BY s.subject_key LIMIT 1) IS NOT NULL THEN
        (SELECT t.review_at FROM waybill_deliveries t
            WHERE t.review_at IS NOT NULL ORDER BY t.review_at LIMIT 1) END, 0)::bigint AS next_review,
    coalesce((SELECT t.age_check_at FROM waybill_queues t
        WHERE t.age_check_at IS NOT NULL ORDER BY t.age_check_at LIMIT 1), 0)::bigint AS next_age_check,
    coalesce((SELECT t.due_at FROM waybill_schedules t
        WHERE t.due_at IS NOT NULL ORDER BY t.due_at LIMIT 1), 0)::bigint AS next_tick,
    coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0)::bigint AS last_pending,
    coalesce((SELECT m.value FROM waybill_meta m WHERE m.name = 'schema_oldest_binary'), 0)::bigint AS oldest_binary,
    coalesce((SELECT m.value FROM waybill_meta m
        WHERE m.name = 'catalogue_version'), 0)::bigint AS catalogue_version;

-- name: PollNewest :many
-- returns: Newest
-- PollNewest is the part of PollWork that shows new events.
SELECT
    coalesce((SELECT t.id FROM waybill_outbox t ORDER BY t.id DESC LIMIT 1), 0)::bigint AS last_staged,
    coalesce((SELECT t.due_at FROM waybill_deliveries t
        WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0)::bigint AS last_pending;

-- name: RecentlyPending :many
-- RecentlyPending returns a queue's id for each delivery that it passes.
SELECT queue_id FROM waybill_deliveries
WHERE state = 'pending' AND due_at > @since ORDER BY due_at DESC LIMIT sqlc.arg('limit');

-- name: ScanQueues :many
-- returns: QueueWork
-- ScanQueues gives a FirstPending of 0 unless the queue is the sender's to work on, and has work.
SELECT q.id, q.held_until, q.next_claim_at, coalesce(CASE
    WHEN q.url IS NOT NULL AND NOT q.paused AND q.live_name IS NOT NULL THEN (
        SELECT d.id FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.state, d.queue_id, d.created_at LIMIT 1)
    END, 0)::bigint AS first_pending
FROM waybill_queues q
WHERE q.id > @after_id ORDER BY q.id LIMIT sqlc.arg('limit');
