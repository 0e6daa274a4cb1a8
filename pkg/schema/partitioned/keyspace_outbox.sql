-- The one waybill_outbox of a sharded keyspace, where applications stage events on their own shards. The other
-- columns are described in ../postgres/outbox.sql.
CREATE TABLE keyspace_outbox (
    id              bigint NOT NULL AUTO_INCREMENT,
    -- The application's sharding key, which its own vindex reads.
    shard_key       varbinary(255) NOT NULL,
    -- What that vindex has made of it. The vtgate fills this in.
    keyspace_id     varbinary(255) NOT NULL,
    -- The partition that collects the row. 256 stands for the width of a partition.
    part            bigint AS (ascii(keyspace_id) DIV 256) VIRTUAL NOT NULL,
    public_id       binary(16),
    type            text NOT NULL,
    payload         longtext,
    payload_bytes   longblob,
    content_type    text,
    tenant          text,
    subject         text,
    idempotency_key text,
    source          text,
    actor           text,
    occurred_at     timestamp(6) NULL,
    occurred_micros bigint,
    metadata        longtext,
    -- Each shard counts its own ids, so two that are merged can have the same.
    PRIMARY KEY (id, keyspace_id),
    KEY idx_part_id (part, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
