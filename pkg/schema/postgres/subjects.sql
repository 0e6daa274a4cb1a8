-- One row to lock for each subject with unfinished work, in the keyed queue modes.
CREATE TABLE waybill_subjects (
    -- A hash of queue, tenant and subject.
    subject_key bytea NOT NULL,
    -- Whether the queue's mode is latest.
    latest      boolean NOT NULL,
    -- How many transactions have found the row there already.
    joins       bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (subject_key)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);
