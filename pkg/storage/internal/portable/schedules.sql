-- name: GetSchedule :many
SELECT * FROM waybill_schedules WHERE name = sqlc.arg(name);

-- name: ListSchedules :many
-- ListSchedules stops one after the longest page, which is 100.
SELECT * FROM waybill_schedules WHERE name > sqlc.arg(after_name) ORDER BY name LIMIT 101;

-- name: CountSchedules :one
SELECT count(*) FROM waybill_schedules;

-- name: InsertSchedule :exec
-- takes: Schedule
-- InsertSchedule makes a row for UpdateSchedule to fill in.
INSERT INTO waybill_schedules (
    name, cron, timezone, queue, type, content_type, tenant, priority, missed, next_at, created_at, updated_at, payload
) VALUES (sqlc.arg(name), '', '', '', '', '', '', 0, '', 0, sqlc.arg(created_at), 0, '');

-- name: UpdateSchedule :exec
-- takes: Schedule
-- UpdateSchedule writes the options, and UpdateScheduleState all that a tick changes.
UPDATE waybill_schedules
SET cron = sqlc.arg(cron), timezone = sqlc.arg(timezone), queue = sqlc.arg(queue), type = sqlc.arg(type),
    content_type = sqlc.arg(content_type), tenant = sqlc.arg(tenant), priority = sqlc.arg(priority),
    missed = sqlc.arg(missed), skip_if_unfinished = sqlc.arg(skip_if_unfinished), updated_at = sqlc.arg(updated_at),
    encrypted = sqlc.arg(encrypted), payload = sqlc.arg(payload)
WHERE name = sqlc.arg(name);

-- name: UpdateScheduleState :exec
-- takes: Schedule
UPDATE waybill_schedules
SET next_at = sqlc.arg(next_at), due_at = sqlc.arg(due_at), error = sqlc.arg(error), last_job = sqlc.arg(last_job),
    last_run_at = sqlc.arg(last_run_at), skipped_at = sqlc.arg(skipped_at), skipped_reason = sqlc.arg(skipped_reason)
WHERE name = sqlc.arg(name);

-- name: DeleteSchedule :exec
DELETE FROM waybill_schedules WHERE name = sqlc.arg(name);

-- name: OverdueSchedules :many
-- returns: OverdueSchedule
SELECT name, next_at, error FROM waybill_schedules
WHERE due_at <= sqlc.arg(due_by) AND (next_at <= sqlc.arg(late_since) OR error IS NOT NULL) ORDER BY due_at LIMIT 100;
