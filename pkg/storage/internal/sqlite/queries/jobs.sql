-- name: GetEventKeys :many
SELECT id, public_id, tenant, idempotency_key FROM waybill_events WHERE id IN (sqlc.slice(ids));

-- name: GetJobKeys :many
SELECT * FROM waybill_job_keys WHERE key_hash IN (sqlc.slice(key_hashes));

-- name: JobKeysOfDeliveries :many
SELECT key_hash FROM waybill_job_keys WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteJobKeys :exec
DELETE FROM waybill_job_keys WHERE delivery_id <= @last_delivery AND key_hash IN (sqlc.slice(key_hashes));

-- name: PutProgress :exec
INSERT INTO waybill_reports (delivery_id, progress) VALUES (?, ?)
ON CONFLICT (delivery_id) DO UPDATE SET progress = excluded.progress;

-- name: PutResult :exec
INSERT INTO waybill_reports (delivery_id, result) VALUES (?, ?)
ON CONFLICT (delivery_id) DO UPDATE SET result = excluded.result;

-- name: GetReports :many
SELECT * FROM waybill_reports WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteReports :exec
DELETE FROM waybill_reports WHERE delivery_id IN (sqlc.slice(delivery_ids));
