-- The columns are described in ../postgres/deliveries.sql.
CREATE TABLE waybill_deliveries (
    id             bigint NOT NULL AUTO_INCREMENT,
    queue_id       bigint NOT NULL,
    event_id       bigint NOT NULL,
    state          varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    attempts       bigint NOT NULL DEFAULT 0,
    lease_token    bigint NOT NULL DEFAULT 0,
    event_size     bigint NOT NULL,
    created_at     bigint NOT NULL,
    due_at         bigint NOT NULL,
    replay_of      bigint,
    replayed_by    bigint,
    dead_letter_in bigint,
    subject_key    binary(16),
    review_at      bigint,
    PRIMARY KEY (id),
    KEY idx_state_queue_id_created_at_id (state, queue_id, created_at, id),
    KEY idx_state_due_at (state, due_at),
    KEY idx_event_id_queue_id (event_id, queue_id),
    KEY idx_dead_letter_in_created_at_id (dead_letter_in, created_at, id),
    KEY idx_subject_key_id (subject_key, id),
    KEY idx_review_at (review_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
