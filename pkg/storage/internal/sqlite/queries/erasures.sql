-- name: EraseEvents :exec
UPDATE waybill_events
SET erased_at = sqlc.arg(erased_at), subject = '', actor = '', idempotency_key = '', content_type = '', size = 0,
    metadata = NULL, headers = NULL, payload = x'', source = CASE WHEN position IS NULL THEN source ELSE '' END
WHERE id IN (sqlc.slice(ids));

-- name: EraseTenantOfEvents :exec
UPDATE waybill_events SET tenant = '' WHERE id IN (sqlc.slice(ids));

-- name: EraseAttempts :exec
UPDATE waybill_attempts SET error = '', response = NULL WHERE id IN (sqlc.slice(ids));

-- name: DiscardDeadLetters :exec
UPDATE waybill_deliveries SET dead_letter_in = NULL WHERE id IN (sqlc.slice(ids));
