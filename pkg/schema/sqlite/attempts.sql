-- The columns are described in ../postgres/attempts.sql.
CREATE TABLE waybill_attempts (
    id          integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    delivery_id integer NOT NULL,
    queue_id    integer NOT NULL,
    number      integer NOT NULL,
    outcome     text NOT NULL,
    error       text NOT NULL,
    status      integer,
    duration    integer,
    response    blob,
    created_at  integer NOT NULL
);

CREATE INDEX idx_waybill_attempts_delivery_id
    ON waybill_attempts (delivery_id);
CREATE INDEX idx_waybill_attempts_created_at
    ON waybill_attempts (created_at);
CREATE INDEX idx_waybill_attempts_queue_id_id
    ON waybill_attempts (queue_id, id);
