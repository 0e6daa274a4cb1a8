-- The columns are described in ../postgres/schedules.sql.
CREATE TABLE waybill_schedules (
    name               text NOT NULL,
    cron               text NOT NULL,
    timezone           text NOT NULL,
    queue              text NOT NULL,
    type               text NOT NULL,
    content_type       text NOT NULL,
    tenant             text NOT NULL,
    priority           integer NOT NULL,
    missed             text NOT NULL,
    skip_if_unfinished boolean NOT NULL DEFAULT false,
    next_at            integer NOT NULL,
    due_at             integer,
    error              text,
    last_job           blob,
    last_run_at        integer,
    skipped_at         integer,
    skipped_reason     text,
    created_at         integer NOT NULL,
    updated_at         integer NOT NULL,
    encrypted          boolean NOT NULL DEFAULT false,
    payload            blob NOT NULL,
    PRIMARY KEY (name)
);

CREATE INDEX idx_waybill_schedules_due_at
    ON waybill_schedules (due_at) WHERE due_at IS NOT NULL;
