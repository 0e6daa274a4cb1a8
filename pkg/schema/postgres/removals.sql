-- Deliveries that the reaper has removed and whose events it has yet to look at, so that it never has to search
-- for unused events.
CREATE TABLE waybill_removals (
    delivery_id bigint NOT NULL,
    event_id    bigint NOT NULL,
    event_size  bigint NOT NULL,
    PRIMARY KEY (delivery_id)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);
