-- The columns are described in ../postgres/deliveries.sql.
CREATE TABLE waybill_deliveries (
    id             integer NOT NULL PRIMARY KEY AUTOINCREMENT,
    queue_id       integer NOT NULL,
    event_id       integer NOT NULL,
    state          text NOT NULL,
    attempts       integer NOT NULL DEFAULT 0,
    lease_token    integer NOT NULL DEFAULT 0,
    event_size     integer NOT NULL,
    created_at     integer NOT NULL,
    due_at         integer NOT NULL,
    replay_of      integer,
    replayed_by    integer,
    dead_letter_in integer,
    subject_key    blob,
    review_at      integer,
    filter_id      integer,
    lane           integer
);

CREATE INDEX idx_waybill_deliveries_state_queue_id_created_at_id
    ON waybill_deliveries (state, queue_id, created_at, id);
CREATE INDEX idx_waybill_deliveries_state_due_at
    ON waybill_deliveries (state, due_at);
CREATE INDEX idx_waybill_deliveries_event_id_queue_id
    ON waybill_deliveries (event_id, queue_id);
CREATE INDEX idx_waybill_deliveries_dead_letter_in_created_at_id
    ON waybill_deliveries (dead_letter_in, created_at, id) WHERE dead_letter_in IS NOT NULL;
CREATE INDEX idx_waybill_deliveries_subject_key_id
    ON waybill_deliveries (subject_key, id) WHERE subject_key IS NOT NULL;
CREATE INDEX idx_waybill_deliveries_review_at
    ON waybill_deliveries (review_at) WHERE review_at IS NOT NULL;
