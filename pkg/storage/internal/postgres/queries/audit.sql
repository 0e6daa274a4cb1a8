-- name: ListAudit :many
-- returns: Audit
-- ListAudit goes from the newest to the oldest.
SELECT * FROM waybill_audit WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT sqlc.arg('limit');

-- name: DeleteAudit :exec
DELETE FROM waybill_audit WHERE id = ANY(@ids::bigint[]);
