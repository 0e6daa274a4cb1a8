-- name: InsertConsumer :exec
INSERT INTO waybill_consumers (queue_id) VALUES (sqlc.arg(queue_id));

-- name: AllConsumers :many
SELECT * FROM waybill_consumers ORDER BY queue_id;

-- name: UpdateConsumer :exec
-- takes: Consumer
UPDATE waybill_consumers
SET event_types = sqlc.arg(event_types), max_attempts = sqlc.arg(max_attempts),
    max_backoff = sqlc.arg(max_backoff), position = sqlc.arg(position),
    lease_token = sqlc.arg(lease_token), due_at = sqlc.arg(due_at),
    handed_count = sqlc.arg(handed_count), handed_position = sqlc.arg(handed_position),
    scanned_position = sqlc.arg(scanned_position), redrive_id = sqlc.arg(redrive_id),
    acked_token = sqlc.arg(acked_token), attempts = sqlc.arg(attempts),
    last_error = sqlc.arg(last_error), singly_until = sqlc.arg(singly_until),
    seen_at = sqlc.arg(seen_at), missed = sqlc.arg(missed), content_filter = sqlc.arg(content_filter)
WHERE queue_id = sqlc.arg(queue_id);

-- name: DeleteConsumer :exec
DELETE FROM waybill_consumers WHERE queue_id = sqlc.arg(queue_id);
