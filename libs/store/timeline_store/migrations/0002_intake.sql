-- Messages that have left the broker but are not in the log. `delivery` names a message by its subject, stream
-- sequence and broker time, so a redelivery finds its own row.

-- What ingest refused: a whole message, or one element of its array.
CREATE TABLE timeline.dead_letters (
    tenant_id   text COLLATE "C" NOT NULL,
    delivery    uuid        NOT NULL,
    position    bigint GENERATED ALWAYS AS IDENTITY,
    subject     text        NOT NULL,
    received_at timestamptz NOT NULL,
    error_code  text        NOT NULL,
    detail      text        NOT NULL,
    body        bytea       NOT NULL,
    PRIMARY KEY (delivery, tenant_id),
    UNIQUE (tenant_id, position)
);

-- Messages of a tenant whose appends are stalled, kept here so that they cannot fill the broker. Those
-- for the causal timeline are drained apart, because a stopped chain does not stop them.
CREATE TABLE timeline.parked_messages (
    tenant_id   text COLLATE "C" NOT NULL,
    delivery    uuid PRIMARY KEY,
    position    bigint GENERATED ALWAYS AS IDENTITY,
    subject     text        NOT NULL,
    received_at timestamptz NOT NULL,
    body        bytea       NOT NULL,
    causal      boolean     NOT NULL GENERATED ALWAYS AS (subject LIKE 'timeline.events.%') STORED,
    UNIQUE (tenant_id, position)
);
CREATE INDEX parked_messages_by_kind ON timeline.parked_messages (causal, tenant_id, position);
