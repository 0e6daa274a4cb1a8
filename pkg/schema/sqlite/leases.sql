-- The columns are described in ../postgres/leases.sql.
CREATE TABLE waybill_leases (
    name       text NOT NULL,
    holder     integer NOT NULL,
    expires_at integer NOT NULL,
    PRIMARY KEY (name)
);
