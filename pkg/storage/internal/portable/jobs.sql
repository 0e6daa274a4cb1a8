-- name: SetJobFeatures :exec
UPDATE waybill_queues SET job_features = sqlc.arg(job_features) WHERE id = sqlc.arg(id);

-- name: JobFeaturesInUse :many
-- JobFeaturesInUse reads every queue, deleted ones too.
SELECT DISTINCT job_features FROM waybill_queues;

-- name: SetJobKey :exec
-- takes: JobKey
UPDATE waybill_job_keys SET public_id = sqlc.arg(public_id), delivery_id = sqlc.arg(delivery_id)
WHERE key_hash = sqlc.arg(key_hash);
