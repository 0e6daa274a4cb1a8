-- Forms that have been sent, so that sending one again changes nothing.
CREATE TABLE waybill_forms (
    -- Of the form's nonce and its session.
    hash       bytea NOT NULL,
    -- Encrypted with the session's token. NULL until the form has been dealt with.
    outcome    bytea,
    shown      boolean NOT NULL DEFAULT false,
    expires_at bigint NOT NULL,
    PRIMARY KEY (hash)
);

CREATE INDEX idx_waybill_forms_expires_at
    ON waybill_forms (expires_at);
