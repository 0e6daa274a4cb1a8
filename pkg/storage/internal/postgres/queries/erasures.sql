-- name: EraseEvents :exec
-- EraseEvents leaves a webhook its source, which is the operator's name for it.
UPDATE waybill_events
SET erased_at = sqlc.arg(erased_at), subject = '', actor = '', idempotency_key = '', content_type = '', size = 0,
    metadata = NULL, headers = NULL, payload = '', source = CASE WHEN position IS NULL THEN source ELSE '' END
WHERE id = ANY(@ids::bigint[]);

-- name: EraseTenantOfEvents :exec
UPDATE waybill_events SET tenant = '' WHERE id = ANY(@ids::bigint[]);

-- name: EraseAttempts :exec
UPDATE waybill_attempts SET error = '', response = NULL WHERE id = ANY(@ids::bigint[]);

-- name: DiscardDeadLetters :exec
UPDATE waybill_deliveries SET dead_letter_in = NULL WHERE id = ANY(@ids::bigint[]);
