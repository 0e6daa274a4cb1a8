-- The latest job of each key that is unique while its job is unfinished. The row is that key's lock, and goes with
-- its delivery.
CREATE TABLE waybill_job_keys (
    -- A hash of queue, tenant and key.
    key_hash    bytea NOT NULL,
    -- That of the job's event.
    public_id   bytea NOT NULL,
    -- It is 0 only within the transaction that adds the row.
    delivery_id bigint NOT NULL,
    PRIMARY KEY (key_hash)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);

CREATE INDEX idx_waybill_job_keys_delivery_id
    ON waybill_job_keys (delivery_id);
