-- name: EnsureJobKeys :exec
-- takes: []JobKey
-- EnsureJobKeys inserts the rows that are missing, and leaves the others as they are. Either way they are then locked.
INSERT INTO waybill_job_keys (key_hash, public_id, delivery_id)
SELECT unnest(@key_hash::bytea[]), unnest(@public_id::bytea[]), unnest(@delivery_id::bigint[])
ON CONFLICT (key_hash) DO UPDATE SET delivery_id = 0 WHERE false;

-- name: GetEventKeys :many
-- returns: EventKey
SELECT id, public_id, tenant, idempotency_key FROM waybill_events WHERE id = ANY(@ids::bigint[]);

-- name: GetJobKeys :many
SELECT * FROM waybill_job_keys WHERE key_hash = ANY(@key_hashes::bytea[]);

-- name: LockJobKeys :many
SELECT * FROM waybill_job_keys WHERE key_hash = ANY(@key_hashes::bytea[]) FOR UPDATE;

-- name: JobKeysOfDeliveries :many
SELECT key_hash FROM waybill_job_keys WHERE delivery_id = ANY(@delivery_ids::bigint[]);

-- name: DeleteJobKeys :exec
-- DeleteJobKeys spares a key that has passed to a later delivery.
DELETE FROM waybill_job_keys WHERE (delivery_id <= @last_delivery) IS TRUE AND key_hash = ANY(@key_hashes::bytea[]);

-- name: PutProgress :exec
INSERT INTO waybill_reports (delivery_id, progress) VALUES ($1, $2)
ON CONFLICT (delivery_id) DO UPDATE SET progress = excluded.progress;

-- name: PutResult :exec
INSERT INTO waybill_reports (delivery_id, result) VALUES ($1, $2)
ON CONFLICT (delivery_id) DO UPDATE SET result = excluded.result;

-- name: GetReports :many
SELECT * FROM waybill_reports WHERE delivery_id = ANY(@delivery_ids::bigint[]);

-- name: DeleteReports :exec
DELETE FROM waybill_reports WHERE delivery_id = ANY(@delivery_ids::bigint[]);
