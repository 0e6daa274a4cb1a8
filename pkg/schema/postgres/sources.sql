-- What feeds a queue with webhooks or, with no provider, with jobs.
CREATE TABLE waybill_sources (
    provider                   text COLLATE "C",
    -- A JSON object: where to find labels in a body.
    options                    bytea,
    delay                      bigint,
    -- Encrypted, as is previous_secret.
    secret                     bytea,
    previous_secret            bytea,
    previous_secret_expires_at bigint,
    queue_id                   bigint NOT NULL,
    PRIMARY KEY (queue_id)
);
