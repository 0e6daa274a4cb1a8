-- Named counters, such as the head of the outbox log.
CREATE TABLE waybill_meta (
    name  text COLLATE "C" NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (name)
);
