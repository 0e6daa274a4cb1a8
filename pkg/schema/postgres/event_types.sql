-- The catalogue: what each type of event means, and what its payload looks like.
CREATE TABLE waybill_event_types (
    name        text COLLATE "C" NOT NULL,
    description text NOT NULL,
    -- JSON without white space, as is example.
    json_schema bytea,
    example     bytea,
    deprecated  boolean NOT NULL DEFAULT false,
    -- A JSON object, for later versions. This one leaves it as it is.
    options     bytea,
    created_at  bigint NOT NULL,
    updated_at  bigint NOT NULL,
    -- No tenant gets events of this type.
    internal    boolean NOT NULL DEFAULT false,
    -- Payloads must fit json_schema.
    validated   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (name)
);
