-- name: TakeDueSchedule :many
SELECT * FROM waybill_schedules WHERE due_at <= @cutoff ORDER BY due_at LIMIT 1;
