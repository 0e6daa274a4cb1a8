-- name: GetConsumers :many
SELECT * FROM waybill_consumers WHERE queue_id = ANY(@queue_ids::bigint[]);

-- name: LockConsumer :many
SELECT * FROM waybill_consumers WHERE queue_id = sqlc.arg(queue_id) FOR UPDATE;

-- name: TryLockConsumer :many
SELECT * FROM waybill_consumers WHERE queue_id = sqlc.arg(queue_id) FOR UPDATE SKIP LOCKED;
