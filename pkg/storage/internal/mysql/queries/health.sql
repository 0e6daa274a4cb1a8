-- name: ProbeQueues :many
SELECT q.id, q.live_name, q.kind, q.paused, q.held_reason,
    CAST(coalesce((SELECT s.disabled_at FROM waybill_subscriptions s
        WHERE s.queue_id = q.id AND s.disabled_reason IS NOT NULL), 0) AS SIGNED) AS disabled_at,
    CAST(coalesce((SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ d.due_at FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0) AS SIGNED) AS pending_since,
    CAST(coalesce((SELECT /*+ INDEX(d idx_dead_letter_in_created_at_id) */ d.due_at FROM waybill_deliveries d
        WHERE d.dead_letter_in = q.id ORDER BY d.created_at LIMIT 1), 0) AS SIGNED) AS dead_since,
    CAST(coalesce((SELECT /*+ INDEX(a idx_queue_id_id) */ CASE WHEN a.outcome IN ('failed', 'expired') THEN a.id ELSE 0 END
        FROM waybill_attempts a WHERE a.queue_id = q.id ORDER BY a.queue_id DESC, a.id DESC LIMIT 1), 0) AS SIGNED) AS failed_attempt
FROM waybill_queues q FORCE INDEX (PRIMARY) WHERE q.id IN (sqlc.slice(ids));

-- name: ProbeFailingQueues :many
SELECT q.id,
    CAST(coalesce((SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ d.due_at FROM waybill_deliveries d
        WHERE d.state = 'completed' AND d.queue_id = q.id ORDER BY d.created_at DESC LIMIT 1), 0) AS SIGNED) AS completed_at,
    CAST(coalesce((SELECT /*+ INDEX(d idx_state_queue_id_created_at_id) */ CASE WHEN d.attempts > 0 THEN d.id ELSE 0 END
        FROM waybill_deliveries d WHERE d.state = 'scheduled' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0) AS SIGNED) AS retrying
FROM waybill_queues q FORCE INDEX (PRIMARY) WHERE q.id IN (sqlc.slice(ids));
