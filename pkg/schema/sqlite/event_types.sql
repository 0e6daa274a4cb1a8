-- The columns are described in ../postgres/event_types.sql.
CREATE TABLE waybill_event_types (
    name        text NOT NULL,
    description text NOT NULL,
    json_schema blob,
    example     blob,
    deprecated  boolean NOT NULL DEFAULT false,
    options     blob,
    created_at  integer NOT NULL,
    updated_at  integer NOT NULL,
    internal    boolean NOT NULL DEFAULT false,
    validated   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (name)
);
