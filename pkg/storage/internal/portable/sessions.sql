-- name: InsertSession :exec
-- takes: Session
INSERT INTO waybill_sessions (hash, kind, tenant, grants, expires_at)
VALUES (sqlc.arg(hash), sqlc.arg(kind), sqlc.arg(tenant), sqlc.arg(grants), sqlc.arg(expires_at));

-- name: FindSession :many
-- returns: Session
SELECT * FROM waybill_sessions WHERE hash = sqlc.arg(hash);

-- name: UseSession :execrows
-- UseSession locks the row too. It changes none that has had so many uses.
UPDATE waybill_sessions SET uses = uses + 1 WHERE id = sqlc.arg(id) AND uses < sqlc.arg(most);

-- name: DeleteSession :execrows
DELETE FROM waybill_sessions WHERE id = sqlc.arg(id);

-- name: DeleteTenantSessions :execrows
DELETE FROM waybill_sessions WHERE tenant = sqlc.arg(tenant);

-- name: ExpiredSessions :many
-- ExpiredSessions returns the earliest 500 times of expiry that have passed.
SELECT expires_at FROM waybill_sessions WHERE expires_at <= sqlc.arg(now) ORDER BY expires_at LIMIT 500;

-- name: DeleteExpiredSessions :execrows
DELETE FROM waybill_sessions WHERE expires_at <= sqlc.arg(cutoff);

-- name: CountExpiredSessions :one
SELECT count(*) FROM waybill_sessions WHERE expires_at <= sqlc.arg(now);

-- name: InsertForm :exec
INSERT INTO waybill_forms (hash, expires_at) VALUES (sqlc.arg(hash), sqlc.arg(expires_at));

-- name: GetForm :many
SELECT * FROM waybill_forms WHERE hash = sqlc.arg(hash);

-- name: SetFormOutcome :exec
UPDATE waybill_forms SET outcome = sqlc.arg(outcome) WHERE hash = sqlc.arg(hash);

-- name: MarkFormShown :exec
UPDATE waybill_forms SET shown = true, outcome = sqlc.arg(outcome) WHERE hash = sqlc.arg(hash);

-- name: DeleteForm :exec
DELETE FROM waybill_forms WHERE hash = sqlc.arg(hash);

-- name: ExpiredForms :many
-- ExpiredForms is ExpiredSessions for forms.
SELECT expires_at FROM waybill_forms WHERE expires_at <= sqlc.arg(now) ORDER BY expires_at LIMIT 500;

-- name: DeleteExpiredForms :execrows
DELETE FROM waybill_forms WHERE expires_at <= sqlc.arg(cutoff);
