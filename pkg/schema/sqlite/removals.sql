-- The columns are described in ../postgres/removals.sql.
CREATE TABLE waybill_removals (
    delivery_id integer NOT NULL,
    event_id    integer NOT NULL,
    event_size  integer NOT NULL,
    PRIMARY KEY (delivery_id)
);
