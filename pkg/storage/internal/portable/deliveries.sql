-- name: MarkReplayed :exec
UPDATE waybill_deliveries
SET replayed_by = sqlc.arg(replayed_by), dead_letter_in = NULL
WHERE id = sqlc.arg(id) AND replayed_by IS NULL;

-- name: ListAttempts :many
SELECT * FROM waybill_attempts WHERE delivery_id = sqlc.arg(delivery_id) ORDER BY id;
