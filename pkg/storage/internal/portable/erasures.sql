-- name: InsertErasure :exec
-- takes: Erasure
INSERT INTO waybill_erasures (selector, progress, token, created_at)
VALUES (sqlc.arg(selector), sqlc.arg(progress), sqlc.arg(token), sqlc.arg(created_at));

-- name: FindNewErasure :many
-- returns: Erasure
SELECT * FROM waybill_erasures WHERE finished_at = 0 AND token = sqlc.arg(token);

-- name: GetErasure :many
-- returns: Erasure
SELECT * FROM waybill_erasures WHERE id = sqlc.arg(id);

-- name: NextErasure :many
SELECT id FROM waybill_erasures WHERE finished_at = 0 ORDER BY finished_at LIMIT 1;

-- name: CountUnfinishedErasures :one
SELECT count(*) FROM waybill_erasures WHERE finished_at = 0;

-- name: ListErasures :many
-- returns: Erasure
-- ListErasures goes from the newest to the oldest, and stops one after the longest page, which is 100.
SELECT * FROM waybill_erasures WHERE id < sqlc.arg(before_id) ORDER BY id DESC LIMIT 101;

-- name: SetErasureToken :exec
UPDATE waybill_erasures SET token = sqlc.arg(token) WHERE id = sqlc.arg(id);

-- name: UpdateErasure :exec
-- takes: Erasure
UPDATE waybill_erasures SET selector = sqlc.arg(selector), progress = sqlc.arg(progress), finished_at = sqlc.arg(finished_at)
WHERE id = sqlc.arg(id);

-- name: ScanRejected :many
-- returns: RejectedLabels
-- ScanRejected stops at 100.
SELECT id, public_id, tenant, subject, idempotency_key FROM waybill_rejected WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT 100;

-- name: LastQueue :many
SELECT id FROM waybill_queues ORDER BY id DESC LIMIT 1;

-- name: EraseTombstones :exec
UPDATE waybill_queues SET tenant = '', url = NULL, held_reason = NULL
WHERE id > sqlc.arg(after_id) AND id <= sqlc.arg(last_id) AND (live_name IS NULL) IS TRUE AND tenant = sqlc.arg(tenant);

-- name: EraseAudit :exec
-- EraseAudit leaves who did what and when. MySQL assigns from left to right, so the target goes before the tenant.
UPDATE waybill_audit SET target = CASE WHEN target = tenant THEN '' ELSE target END, tenant = '', detail = ''
WHERE id >= sqlc.arg(first_id) AND id < sqlc.arg(before_id) AND tenant = sqlc.arg(tenant);

-- name: EraseActor :exec
UPDATE waybill_audit SET actor_name = '', address = ''
WHERE id >= sqlc.arg(first_id) AND id < sqlc.arg(before_id) AND actor = sqlc.arg(actor);

-- name: EraseRevokedKeys :exec
UPDATE waybill_api_keys SET tenant = NULL, name = '' WHERE tenant = sqlc.arg(tenant) AND revoked_at IS NOT NULL;

-- name: CountLiveKeys :one
SELECT count(*) FROM waybill_api_keys WHERE tenant = sqlc.arg(tenant) AND revoked_at IS NULL;

-- name: DeleteActivity :exec
DELETE FROM waybill_activity WHERE tenant = sqlc.arg(tenant);
