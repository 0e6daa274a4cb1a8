-- name: Now :one
-- Now reads the database's clock.
-- PostgreSQL's now() would be the start of the transaction, which may be the caller's and long ago.
SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint;

-- name: InsertEvents :many
-- takes: []Event
-- returns: EventHead
-- InsertEvents skips those whose public id is taken, and returns the others in any order.
INSERT INTO waybill_events (public_id, type, tenant, subject, source, actor, idempotency_key, content_type, created_at,
                            position, occurred_at, size, metadata, headers, payload)
SELECT unnest(@public_id::bytea[]), unnest(@type::text[]), unnest(@tenant::text[]), unnest(@subject::text[]),
       unnest(@source::text[]), unnest(@actor::text[]), unnest(@idempotency_key::text[]),
       unnest(@content_type::text[]), unnest(@created_at::bigint[]),
       nullif(unnest(@position::bigint[]), @absent::bigint), nullif(unnest(@occurred_at::bigint[]), @absent::bigint),
       unnest(@size::bigint[]),
       unnest(@metadata::bytea[]), unnest(@headers::bytea[]), unnest(@payload::bytea[])
ON CONFLICT (public_id) DO NOTHING
RETURNING id, public_id, position, type, tenant, subject, erased_at;

-- name: InsertWithDeliveries :exec
-- private: driver.Conn offers it.
-- The events get their ids in order. If a trigger has dropped one, the deliveries get none, and so fail.
WITH inserted AS (
    INSERT INTO waybill_events (public_id, type, tenant, subject, source, actor, idempotency_key, content_type,
                                created_at, position, occurred_at, size, metadata, headers, payload)
    SELECT unnest(@public_id::bytea[]), unnest(@type::text[]), unnest(@tenant::text[]), unnest(@subject::text[]),
           unnest(@source::text[]), unnest(@actor::text[]), unnest(@idempotency_key::text[]),
           unnest(@content_type::text[]), @created_at::bigint,
           nullif(unnest(@position::bigint[]), @absent::bigint), nullif(unnest(@occurred_at::bigint[]), @absent::bigint),
           unnest(@size::bigint[]),
           unnest(@metadata::bytea[]), unnest(@headers::bytea[]), unnest(@payload::bytea[])
    RETURNING id
)
INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at, filter_id)
SELECT unnest(@queue_id::bigint[]),
       (SELECT array_agg(i.id) FROM inserted i HAVING count(*) = cardinality(@size::bigint[]))[unnest(@event_index::bigint[]) + 1],
       unnest(@state::text[]), unnest(@event_size::bigint[]), @created_at::bigint, unnest(@due_at::bigint[]),
       nullif(unnest(@filter_id::bigint[]), @absent::bigint);

-- name: FindEvents :many
-- returns: EventHead
SELECT id, public_id, position, type, tenant, subject, erased_at FROM waybill_events WHERE public_id = ANY(@public_ids::bytea[]);

-- name: GetEventHeads :many
-- returns: EventHead
SELECT id, public_id, position, type, tenant, subject, erased_at FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: GetEvents :many
SELECT * FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: GetEventSizes :many
SELECT size FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: LockEvents :many
SELECT id FROM waybill_events WHERE id = ANY(@ids::bigint[]) ORDER BY id FOR UPDATE;

-- name: TryLockEvents :many
SELECT id FROM waybill_events WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;
