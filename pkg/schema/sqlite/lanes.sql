-- The columns are described in ../postgres/lanes.sql.
CREATE TABLE waybill_lanes (
    delivery_id integer NOT NULL,
    queue_id    integer NOT NULL,
    lane        integer NOT NULL,
    PRIMARY KEY (delivery_id)
);

CREATE INDEX idx_waybill_lanes_queue_id_lane_delivery_id
    ON waybill_lanes (queue_id, lane, delivery_id);
