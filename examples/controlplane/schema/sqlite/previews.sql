-- The preview environment of each open pull request.
CREATE TABLE previews (
    pull_request text NOT NULL PRIMARY KEY,
    commit_sha   text NOT NULL,
    state        text NOT NULL DEFAULT 'building' CHECK (state IN ('building', 'ready'))
);

CREATE INDEX previews_state ON previews (state);
