-- The columns are described in ../postgres/sources.sql.
CREATE TABLE waybill_sources (
    queue_id                   integer NOT NULL,
    provider                   text,
    options                    blob,
    delay                      integer,
    secret                     blob,
    previous_secret            blob,
    previous_secret_expires_at integer,
    PRIMARY KEY (queue_id)
);
