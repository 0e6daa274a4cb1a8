-- name: LockSchedule :many
SELECT * FROM waybill_schedules WHERE name = @name FOR UPDATE;

-- name: TakeDueSchedule :many
-- TakeDueSchedule locks the one that has been due for longest, of those that nobody else holds.
SELECT * FROM waybill_schedules WHERE due_at <= @cutoff ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED;
