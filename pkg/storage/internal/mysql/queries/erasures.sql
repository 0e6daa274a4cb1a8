-- name: EraseEvents :exec
UPDATE waybill_events FORCE INDEX (PRIMARY)
SET erased_at = sqlc.arg(erased_at), subject = '', actor = '', idempotency_key = '', content_type = '', size = 0,
    metadata = NULL, headers = NULL, payload = '', source = CASE WHEN position IS NULL THEN source ELSE '' END
WHERE id IN (sqlc.slice(ids));

-- name: EraseTenantOfEvents :exec
UPDATE waybill_events FORCE INDEX (PRIMARY) SET tenant = '' WHERE id IN (sqlc.slice(ids));

-- name: EraseAttempts :exec
UPDATE waybill_attempts FORCE INDEX (PRIMARY) SET error = '', response = NULL WHERE id IN (sqlc.slice(ids));

-- name: DiscardDeadLetters :exec
UPDATE waybill_deliveries FORCE INDEX (PRIMARY) SET dead_letter_in = NULL WHERE id IN (sqlc.slice(ids));
