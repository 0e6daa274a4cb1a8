-- The columns are described in ../postgres/subjects.sql.
CREATE TABLE waybill_subjects (
    subject_key blob NOT NULL,
    queue_id    integer NOT NULL,
    head_id     integer,
    PRIMARY KEY (subject_key)
);
