-- The columns are described in ../postgres/forms.sql.
CREATE TABLE waybill_forms (
    hash       blob NOT NULL,
    outcome    blob,
    shown      boolean NOT NULL DEFAULT false,
    expires_at integer NOT NULL,
    PRIMARY KEY (hash)
);

CREATE INDEX idx_waybill_forms_expires_at
    ON waybill_forms (expires_at);
