-- What the holders of a delivery have reported, if anything. It goes with the delivery.
CREATE TABLE waybill_reports (
    delivery_id bigint NOT NULL,
    -- A JSON object: done, total and message.
    progress    bytea,
    -- Any JSON value. It is stored in the transaction that completes the delivery.
    result      bytea,
    PRIMARY KEY (delivery_id)
);
