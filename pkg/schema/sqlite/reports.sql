-- The columns are described in ../postgres/reports.sql.
CREATE TABLE waybill_reports (
    delivery_id integer NOT NULL,
    progress    blob,
    result      blob,
    PRIMARY KEY (delivery_id)
);
