-- The columns are described in ../postgres/meta.sql.
CREATE TABLE waybill_meta (
    name  text NOT NULL,
    value integer NOT NULL,
    PRIMARY KEY (name)
);
