-- name: ListAudit :many
SELECT * FROM waybill_audit WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT CAST(sqlc.arg('limit') AS int4);

-- name: DeleteAudit :exec
DELETE FROM waybill_audit WHERE id IN (sqlc.slice(ids));
