-- Named counters: the head of the outbox log, its time, and its low-water mark.
CREATE TABLE waybill_meta (
    name  text COLLATE "C" NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (name)
);
