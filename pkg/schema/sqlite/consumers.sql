-- The columns are described in ../postgres/consumers.sql.
CREATE TABLE waybill_consumers (
    event_types      blob,
    max_attempts     integer,
    max_backoff      integer,
    position         integer NOT NULL DEFAULT 0,
    lease_token      integer NOT NULL DEFAULT 0,
    due_at           integer NOT NULL DEFAULT 0,
    handed_count     integer NOT NULL DEFAULT 0,
    handed_position  integer NOT NULL DEFAULT 0,
    scanned_position integer NOT NULL DEFAULT 0,
    redrive_id       integer,
    acked_token      integer NOT NULL DEFAULT 0,
    attempts         integer NOT NULL DEFAULT 0,
    last_error       text,
    singly_until     integer NOT NULL DEFAULT 0,
    seen_at          integer NOT NULL DEFAULT 0,
    missed           integer NOT NULL DEFAULT 0,
    queue_id         integer NOT NULL,
    content_filter   blob,
    PRIMARY KEY (queue_id)
);
