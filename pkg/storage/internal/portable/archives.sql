-- name: InsertArchive :exec
INSERT INTO waybill_archives (location, digests, created_at) VALUES (sqlc.arg(location), sqlc.arg(digests), sqlc.arg(created_at));

-- name: ScanArchives :many
-- ScanArchives stops at 200.
SELECT * FROM waybill_archives WHERE id > sqlc.arg(after_id) ORDER BY id LIMIT 200;

-- name: OldArchives :many
-- OldArchives returns the earliest 500 times of creation up to a cutoff.
SELECT created_at FROM waybill_archives WHERE created_at <= sqlc.arg(cutoff) ORDER BY created_at LIMIT 500;

-- name: DeleteOldArchives :execrows
DELETE FROM waybill_archives WHERE created_at <= sqlc.arg(cutoff);

-- name: CountOldArchives :one
SELECT count(*) FROM waybill_archives WHERE created_at <= sqlc.arg(cutoff);

-- name: SetPayload :exec
UPDATE waybill_events SET payload = sqlc.arg(payload) WHERE id = sqlc.arg(id);
