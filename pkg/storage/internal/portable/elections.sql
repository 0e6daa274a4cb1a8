-- name: RenewElection :exec
UPDATE waybill_leases SET expires_at = sqlc.arg(expires_at) WHERE name = sqlc.arg(name) AND holder = sqlc.arg(holder);

-- name: TakeElection :exec
UPDATE waybill_leases
SET holder = sqlc.arg(holder), expires_at = sqlc.arg(expires_at)
WHERE name = sqlc.arg(name) AND expires_at <= sqlc.arg(now);

-- name: ElectionHolder :one
SELECT holder FROM waybill_leases WHERE name = sqlc.arg(name);
