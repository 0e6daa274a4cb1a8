-- name: ProbeQueues :many
SELECT q.id, q.live_name, q.kind, q.paused, q.held_reason,
    CAST(coalesce((SELECT s.disabled_at FROM waybill_subscriptions s
        WHERE s.queue_id = q.id AND s.disabled_reason IS NOT NULL), 0) AS integer) AS disabled_at,
    CAST(coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0) AS integer) AS pending_since,
    CAST(coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.dead_letter_in = q.id ORDER BY d.created_at LIMIT 1), 0) AS integer) AS dead_since,
    CAST(coalesce((SELECT CASE WHEN a.outcome IN ('failed', 'expired') THEN a.id ELSE 0 END
        FROM waybill_attempts a WHERE a.queue_id = q.id ORDER BY a.queue_id DESC, a.id DESC LIMIT 1), 0) AS integer) AS failed_attempt
FROM waybill_queues q WHERE q.id IN (sqlc.slice(ids));

-- name: ProbeFailingQueues :many
SELECT q.id,
    CAST(coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.state = 'completed' AND d.queue_id = q.id ORDER BY d.created_at DESC LIMIT 1), 0) AS integer) AS completed_at,
    CAST(coalesce((SELECT CASE WHEN d.attempts > 0 THEN d.id ELSE 0 END
        FROM waybill_deliveries d WHERE d.state = 'scheduled' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0) AS integer) AS retrying
FROM waybill_queues q WHERE q.id IN (sqlc.slice(ids));
