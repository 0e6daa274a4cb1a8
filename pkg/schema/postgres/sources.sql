-- What feeds a queue with webhooks or, with no provider, with jobs.
CREATE TABLE waybill_sources (
    queue_id                   bigint NOT NULL,
    provider                   text COLLATE "C",
    -- A JSON object: the provider's own settings.
    options                    bytea,
    delay                      bigint,
    -- Encrypted, as is previous_secret.
    secret                     bytea,
    previous_secret            bytea,
    previous_secret_expires_at bigint,
    PRIMARY KEY (queue_id)
);
