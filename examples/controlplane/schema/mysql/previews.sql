-- The preview environment of each open pull request.
CREATE TABLE previews (
    pull_request varchar(255) PRIMARY KEY,
    commit_sha   varchar(64) NOT NULL,
    state        varchar(16) NOT NULL DEFAULT 'building' CHECK (state IN ('building', 'ready')),
    KEY previews_state (state)
);
