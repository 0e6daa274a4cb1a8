-- These run only in a partition of a sharded keyspace.

-- name: SizeUncollected :many
SELECT /*+ INDEX(keyspace_outbox idx_part_id) */ id,
    CAST(coalesce(length(payload), 0) + coalesce(length(payload_bytes), 0) + coalesce(length(metadata), 0) AS SIGNED) AS size
FROM keyspace_outbox WHERE part = sqlc.arg(part) ORDER BY part, id LIMIT ?;

-- name: LastUncollected :many
SELECT /*+ INDEX(keyspace_outbox idx_part_id) */ id, shard_key FROM keyspace_outbox
WHERE part = sqlc.arg(part) ORDER BY id DESC LIMIT 1;

-- name: CountUncollected :one
-- CountUncollected stops at 10,000.
SELECT count(*) FROM (
    SELECT /*+ INDEX(keyspace_outbox idx_part_id) */ id FROM keyspace_outbox WHERE part = sqlc.arg(part) LIMIT 10000
) counted;

-- name: Collect :exec
-- Collect copies rows inside the server. IGNORE lets a zero date through, for the relay to set aside.
INSERT IGNORE INTO waybill_outbox (public_id, type, payload, payload_bytes, content_type, tenant, subject, idempotency_key,
    source, actor, occurred_at, occurred_micros, metadata)
SELECT o.public_id, o.type, o.payload, o.payload_bytes, o.content_type, o.tenant, o.subject, o.idempotency_key,
    o.source, o.actor, o.occurred_at, o.occurred_micros, o.metadata
FROM keyspace_outbox o FORCE INDEX (PRIMARY)
WHERE o.part = sqlc.arg(part) AND o.id IN (sqlc.slice(ids))
ORDER BY o.id;

-- name: DeleteCollected :exec
DELETE /*+ INDEX(keyspace_outbox PRIMARY) */ FROM keyspace_outbox WHERE part = sqlc.arg(part) AND id IN (sqlc.slice(ids));

-- name: InsertParcel :exec
INSERT INTO waybill_parcels (home, token, events) VALUES (sqlc.arg(home), sqlc.arg(token), sqlc.arg(events));

-- name: ParcelHomes :many
SELECT DISTINCT home FROM waybill_parcels;

-- name: OldestParcels :many
-- OldestParcels stops at 16.
SELECT /*+ INDEX(waybill_parcels idx_home_id) */ * FROM waybill_parcels WHERE home = sqlc.arg(home) ORDER BY home, id LIMIT 16;

-- name: DeleteParcel :exec
DELETE FROM waybill_parcels WHERE id = sqlc.arg(id) AND token = sqlc.arg(token);

-- name: InsertChange :exec
INSERT INTO waybill_changes (version, kind, name, detail)
VALUES (sqlc.arg(version), sqlc.arg(kind), sqlc.arg(name), sqlc.arg(detail));

-- name: NextChange :many
SELECT * FROM waybill_changes WHERE version > sqlc.arg(after_version) ORDER BY version LIMIT 1;

-- name: DeleteChanges :exec
-- DeleteChanges stops at 1,000.
DELETE FROM waybill_changes WHERE version <= sqlc.arg(last_version) ORDER BY version LIMIT 1000;

-- name: CopyKey :exec
-- CopyKey changes nothing of a key that is there but whether it has been revoked.
INSERT INTO waybill_api_keys (id, name, hash, hint, scopes, tenant, created_at, used_at, revoked_at, expires_at, queues)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON DUPLICATE KEY UPDATE revoked_at = VALUES(revoked_at);

-- name: CopyErasure :exec
INSERT INTO waybill_erasures (id, selector, progress, token, created_at, finished_at) VALUES (?, ?, ?, ?, ?, ?);

-- name: InsertAnchor :exec
INSERT INTO waybill_deliveries (id, queue_id, event_id, state, event_size, created_at, due_at)
VALUES (sqlc.arg(id), 0, 0, 'removed', 0, 0, 0);

-- name: LockAnchor :many
SELECT /*+ INDEX(waybill_deliveries idx_state_due_at) */ id FROM waybill_deliveries WHERE state = 'removed' FOR UPDATE;
