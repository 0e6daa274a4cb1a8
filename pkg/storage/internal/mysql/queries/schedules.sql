-- name: LockSchedule :many
SELECT * FROM waybill_schedules WHERE name = sqlc.arg(name) FOR UPDATE;

-- name: TakeDueSchedule :many
SELECT /*+ INDEX(waybill_schedules idx_due_at) */ * FROM waybill_schedules
WHERE due_at <= sqlc.arg(cutoff) ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED;
