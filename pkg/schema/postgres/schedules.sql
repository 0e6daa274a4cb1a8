-- Adds a job to a queue at each tick of a cron expression.
CREATE TABLE waybill_schedules (
    name               text COLLATE "C" NOT NULL,
    cron               text NOT NULL,
    timezone           text NOT NULL,
    -- By name, so that a queue which is deleted and declared again gets its jobs.
    queue              text COLLATE "C" NOT NULL,
    type               text NOT NULL,
    content_type       text NOT NULL,
    tenant             text COLLATE "C" NOT NULL,
    priority           bigint NOT NULL,
    -- What to do about missed ticks: latest, all or skip.
    missed             text NOT NULL,
    skip_if_unfinished boolean NOT NULL DEFAULT false,
    -- The first tick that has not been dealt with.
    next_at            bigint NOT NULL,
    -- When the scheduler next looks at it. That is next_at, or later after a failure. It is NULL during a pause.
    due_at             bigint,
    -- Why the tick at next_at has failed.
    error              text,
    -- The public id of the newest job, and its tick.
    last_job           bytea,
    last_run_at        bigint,
    -- When a tick last got no job, and why.
    skipped_at         bigint,
    skipped_reason     text,
    created_at         bigint NOT NULL,
    updated_at         bigint NOT NULL,
    -- Whether payload is a ciphertext.
    encrypted          boolean NOT NULL DEFAULT false,
    payload            bytea NOT NULL,
    PRIMARY KEY (name)
);

CREATE INDEX idx_waybill_schedules_due_at
    ON waybill_schedules (due_at) WHERE due_at IS NOT NULL;
