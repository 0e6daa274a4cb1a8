-- name: TakePulse :many
SELECT
    (extract(epoch FROM statement_timestamp()) * 1000000)::bigint AS taken_at,
    coalesce((SELECT t.id FROM waybill_outbox t ORDER BY t.id LIMIT 1), 0)::bigint AS first_staged,
    coalesce((SELECT t.due_at FROM waybill_deliveries t WHERE t.state = 'scheduled' ORDER BY t.due_at LIMIT 1), 0)::bigint AS next_due,
    coalesce((SELECT t.due_at FROM waybill_deliveries t WHERE t.state = 'leased' ORDER BY t.due_at LIMIT 1), 0)::bigint AS next_expiry,
    coalesce((SELECT t.review_at FROM waybill_deliveries t WHERE t.review_at IS NOT NULL ORDER BY t.review_at LIMIT 1), 0)::bigint AS next_review,
    coalesce((SELECT t.age_check_at FROM waybill_queues t WHERE t.age_check_at IS NOT NULL ORDER BY t.age_check_at LIMIT 1), 0)::bigint AS next_age_check,
    coalesce((SELECT t.due_at FROM waybill_deliveries t WHERE t.state = 'pending' ORDER BY t.due_at DESC LIMIT 1), 0)::bigint AS last_pending;

-- name: RecentlyPending :many
SELECT queue_id FROM waybill_deliveries
WHERE state = 'pending' AND due_at > @since ORDER BY due_at DESC LIMIT sqlc.arg('limit');

-- name: NextPending :many
SELECT queue_id FROM waybill_deliveries
WHERE state = 'pending' AND queue_id > @after_queue ORDER BY queue_id LIMIT sqlc.arg('limit');
