-- name: GetEventType :many
SELECT * FROM waybill_event_types WHERE name = sqlc.arg(name);

-- name: ListEventTypes :many
-- ListEventTypes stops one after the longest page, which is 100.
SELECT * FROM waybill_event_types WHERE name > sqlc.arg(after_name) ORDER BY name LIMIT 101;

-- name: ListPublicTypes :many
SELECT * FROM waybill_event_types WHERE name > sqlc.arg(after_name) AND NOT internal ORDER BY name LIMIT 101;

-- name: CountEventTypes :one
SELECT count(*) FROM waybill_event_types;

-- name: InsertEventType :exec
INSERT INTO waybill_event_types (name, description, created_at, updated_at)
VALUES (sqlc.arg(name), '', sqlc.arg(created_at), 0);

-- name: UpdateEventType :exec
-- takes: EventType
UPDATE waybill_event_types
SET description = sqlc.arg(description), json_schema = sqlc.arg(json_schema), example = sqlc.arg(example),
    deprecated = sqlc.arg(deprecated), internal = sqlc.arg(internal), validated = sqlc.arg(validated),
    updated_at = sqlc.arg(updated_at)
WHERE name = sqlc.arg(name);

-- name: DeleteEventType :exec
DELETE FROM waybill_event_types WHERE name = sqlc.arg(name);

-- name: AllTypeRules :many
-- returns: TypeRule
SELECT name, internal, deprecated FROM waybill_event_types ORDER BY name;

-- name: ValidatedTypes :many
-- returns: TypeSchema
SELECT name, json_schema FROM waybill_event_types WHERE validated ORDER BY name;
