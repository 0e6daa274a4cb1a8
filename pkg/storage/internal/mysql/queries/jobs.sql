-- name: GetEventKeys :many
SELECT id, public_id, tenant, idempotency_key FROM waybill_events FORCE INDEX (PRIMARY) WHERE id IN (sqlc.slice(ids));

-- name: GetJobKeys :many
SELECT * FROM waybill_job_keys FORCE INDEX (PRIMARY) WHERE key_hash IN (sqlc.slice(key_hashes));

-- name: LockJobKeys :many
SELECT * FROM waybill_job_keys FORCE INDEX (PRIMARY) WHERE key_hash IN (sqlc.slice(key_hashes)) FOR UPDATE;

-- name: JobKeysOfDeliveries :many
SELECT /*+ INDEX(waybill_job_keys idx_delivery_id) */ key_hash FROM waybill_job_keys
WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteJobKeys :exec
DELETE /*+ INDEX(waybill_job_keys PRIMARY) */ FROM waybill_job_keys
WHERE delivery_id <= sqlc.arg(last_delivery) AND key_hash IN (sqlc.slice(key_hashes));

-- name: PutProgress :exec
INSERT INTO waybill_reports (delivery_id, progress) VALUES (?, ?) ON DUPLICATE KEY UPDATE progress = VALUES(progress);

-- name: PutResult :exec
INSERT INTO waybill_reports (delivery_id, result) VALUES (?, ?) ON DUPLICATE KEY UPDATE result = VALUES(result);

-- name: GetReports :many
SELECT * FROM waybill_reports FORCE INDEX (PRIMARY) WHERE delivery_id IN (sqlc.slice(delivery_ids));

-- name: DeleteReports :exec
DELETE /*+ INDEX(waybill_reports PRIMARY) */ FROM waybill_reports WHERE delivery_id IN (sqlc.slice(delivery_ids));
