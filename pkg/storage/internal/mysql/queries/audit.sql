-- name: ListAudit :many
SELECT * FROM waybill_audit WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT ?;

-- name: DeleteAudit :exec
DELETE /*+ INDEX(waybill_audit PRIMARY) */ FROM waybill_audit WHERE id IN (sqlc.slice(ids));
