-- The columns are described in ../postgres/queues.sql.
CREATE TABLE waybill_queues (
    id                  integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    name                text NOT NULL,
    live_name           text,
    kind                text NOT NULL,
    tenant              text NOT NULL,
    paused              boolean NOT NULL DEFAULT false,
    mode                text,
    retry_schedule      blob,
    url                 text,
    timeout             integer,
    max_in_flight       integer,
    rate_limit          real,
    max_age             integer,
    max_logged_attempts integer,
    next_claim_at       integer,
    held_until          integer,
    held_reason         text,
    age_check_at        integer,
    created_at          integer NOT NULL,
    updated_at          integer NOT NULL,
    sweep_at            integer,
    supersede_types     blob,
    fan_out             blob,
    fair_tenants        boolean NOT NULL DEFAULT false,
    job_features        integer NOT NULL DEFAULT 0
);

CREATE UNIQUE INDEX idx_waybill_queues_live_name
    ON waybill_queues (live_name);
CREATE INDEX idx_waybill_queues_name_id
    ON waybill_queues (name, id);
CREATE INDEX idx_waybill_queues_sweep_at
    ON waybill_queues (sweep_at) WHERE sweep_at IS NOT NULL;
CREATE INDEX idx_waybill_queues_age_check_at
    ON waybill_queues (age_check_at) WHERE age_check_at IS NOT NULL;
