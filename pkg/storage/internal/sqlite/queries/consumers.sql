-- name: GetConsumers :many
SELECT * FROM waybill_consumers WHERE queue_id IN (sqlc.slice(queue_ids));
