-- name: ProbeQueues :many
-- returns: Probe
-- ProbeQueues looks at one end of each of a queue's indexes. A number is 0 if there is nothing to see.
SELECT q.id, q.live_name, q.kind, q.paused, q.held_reason,
    coalesce((SELECT s.disabled_at FROM waybill_subscriptions s
        WHERE s.queue_id = q.id AND s.disabled_reason IS NOT NULL), 0)::bigint AS disabled_at,
    coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.state = 'pending' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0)::bigint AS pending_since,
    coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.dead_letter_in = q.id ORDER BY d.created_at LIMIT 1), 0)::bigint AS dead_since,
    coalesce((SELECT CASE WHEN a.outcome IN ('failed', 'expired') THEN a.id ELSE 0 END
        FROM waybill_attempts a WHERE a.queue_id BETWEEN q.id AND q.id ORDER BY a.queue_id DESC, a.id DESC LIMIT 1), 0)::bigint AS failed_attempt
FROM waybill_queues q WHERE q.id = ANY(@ids::bigint[]);

-- name: ProbeFailingQueues :many
-- returns: FailureProbe
-- ProbeFailingQueues gives when a queue's newest completed delivery finished, and its oldest that awaits a retry.
SELECT q.id,
    coalesce((SELECT d.due_at FROM waybill_deliveries d
        WHERE d.state = 'completed' AND d.queue_id = q.id ORDER BY d.created_at DESC LIMIT 1), 0)::bigint AS completed_at,
    coalesce((SELECT CASE WHEN d.attempts > 0 THEN d.id ELSE 0 END
        FROM waybill_deliveries d WHERE d.state = 'scheduled' AND d.queue_id = q.id ORDER BY d.created_at LIMIT 1), 0)::bigint AS retrying
FROM waybill_queues q WHERE q.id = ANY(@ids::bigint[]);
