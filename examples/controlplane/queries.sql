-- name: AddPreview :exec
INSERT INTO previews (pull_request, commit_sha) VALUES (sqlc.arg(pull_request), sqlc.arg(commit_sha));

-- name: MarkReady :execrows
UPDATE previews SET state = 'ready' WHERE pull_request = sqlc.arg(pull_request) AND commit_sha = sqlc.arg(commit_sha);

-- name: RemovePreview :execrows
DELETE FROM previews WHERE pull_request = sqlc.arg(pull_request);

-- name: ListReady :many
SELECT pull_request FROM previews WHERE state = 'ready' ORDER BY pull_request;
