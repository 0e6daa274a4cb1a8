-- The columns are described in ../postgres/sources.sql.
CREATE TABLE waybill_sources (
    provider                   text,
    options                    blob,
    delay                      integer,
    secret                     blob,
    previous_secret            blob,
    previous_secret_expires_at integer,
    queue_id                   integer NOT NULL,
    PRIMARY KEY (queue_id)
);
