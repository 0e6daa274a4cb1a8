-- A row for each pending delivery that has a lane. It is a table of its own, and not an index on the deliveries, so that
-- queues with no priorities and no turns never write to it.
CREATE TABLE waybill_lanes (
    delivery_id bigint NOT NULL,
    queue_id    bigint NOT NULL,
    -- Above 48 bits, how far its priority is below the highest. In those bits, a hash of its tenant, or 0.
    lane        bigint NOT NULL,
    PRIMARY KEY (delivery_id)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_limit = 2000);

CREATE INDEX idx_waybill_lanes_queue_id_lane_delivery_id
    ON waybill_lanes (queue_id, lane, delivery_id);
