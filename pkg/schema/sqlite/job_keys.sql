-- The columns are described in ../postgres/job_keys.sql.
CREATE TABLE waybill_job_keys (
    key_hash    blob NOT NULL,
    public_id   blob NOT NULL,
    delivery_id integer NOT NULL,
    PRIMARY KEY (key_hash)
);

CREATE INDEX idx_waybill_job_keys_delivery_id
    ON waybill_job_keys (delivery_id);
