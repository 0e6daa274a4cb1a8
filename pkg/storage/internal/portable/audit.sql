-- name: InsertAudit :exec
-- takes: Audit
INSERT INTO waybill_audit (created_at, actor, actor_name, via, address, action, target, tenant, detail)
VALUES (sqlc.arg(created_at), sqlc.arg(actor), sqlc.arg(actor_name), sqlc.arg(via), sqlc.arg(address), sqlc.arg(action),
    sqlc.arg(target), sqlc.arg(tenant), sqlc.arg(detail));

-- name: OldAudit :many
-- returns: Audit
-- OldAudit stops at 500.
SELECT * FROM waybill_audit WHERE created_at <= sqlc.arg(cutoff) ORDER BY created_at LIMIT 500;

-- name: CountOldAudit :one
-- CountOldAudit reads every row that it counts. Only a dry run of the reaper uses it.
SELECT count(*) FROM waybill_audit WHERE created_at <= sqlc.arg(cutoff);
