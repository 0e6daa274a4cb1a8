-- name: Now :one
-- now() would be the start of the transaction, which may be the caller's and long ago.
SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint;

-- name: InsertEvents :many
INSERT INTO waybill_events (public_id, type, tenant, subject, source, actor, idempotency_key, content_type, created_at,
                            position, occurred_at, size, metadata, headers, payload)
SELECT unnest(@public_ids::bytea[]), unnest(@types::text[]), unnest(@tenants::text[]), unnest(@subjects::text[]),
       unnest(@sources::text[]), unnest(@actors::text[]), unnest(@idempotency_keys::text[]),
       unnest(@content_types::text[]), unnest(@created_ats::bigint[]),
       nullif(unnest(@positions::bigint[]), @absent::bigint), nullif(unnest(@occurred_ats::bigint[]), @absent::bigint),
       unnest(@sizes::bigint[]),
       unnest(@metadata::bytea[]), unnest(@headers::bytea[]), unnest(@payloads::bytea[])
ON CONFLICT (public_id) DO NOTHING
RETURNING id, public_id, type, tenant, subject;

-- name: FindEvents :many
SELECT id, public_id, type, tenant, subject FROM waybill_events WHERE public_id = ANY(@public_ids::bytea[]);

-- name: GetEventHeads :many
SELECT id, public_id, type, tenant, subject FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: GetEvents :many
SELECT * FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: LockEvents :many
SELECT id FROM waybill_events WHERE id = ANY(@ids::bigint[]) ORDER BY id FOR UPDATE;

-- name: TryLockEvents :many
SELECT id FROM waybill_events WHERE id = ANY(@ids::bigint[]) FOR UPDATE SKIP LOCKED;
