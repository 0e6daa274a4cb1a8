-- The columns are described in ../postgres/consumers.sql.
CREATE TABLE waybill_consumers (
    queue_id        integer NOT NULL,
    name            text NOT NULL,
    event_types     blob,
    position        integer NOT NULL,
    handed_position integer NOT NULL,
    lease_token     integer NOT NULL DEFAULT 0,
    due_at          integer NOT NULL,
    attempts        integer NOT NULL DEFAULT 0,
    last_error      text,
    max_attempts    integer,
    max_backoff     integer,
    seen_at         integer NOT NULL,
    missed          integer NOT NULL DEFAULT 0,
    PRIMARY KEY (queue_id)
);

CREATE UNIQUE INDEX idx_waybill_consumers_name
    ON waybill_consumers (name);
