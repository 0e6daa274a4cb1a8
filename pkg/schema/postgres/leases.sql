-- Elections: which process runs each sweep.
CREATE TABLE waybill_leases (
    name       text COLLATE "C" NOT NULL,
    holder     bigint NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (name)
);
