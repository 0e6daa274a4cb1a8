-- The columns are described in ../postgres/subjects.sql.
CREATE TABLE waybill_subjects (
    subject_key blob NOT NULL,
    latest      boolean NOT NULL,
    joins       integer NOT NULL DEFAULT 0,
    PRIMARY KEY (subject_key)
);
