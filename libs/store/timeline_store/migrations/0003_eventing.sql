-- What lets any number of workers do a thing once, and state that changes with its history.
CREATE SCHEMA eventing;

-- A fence is never given twice, so a worker that was paused past its lease cannot commit.
CREATE SEQUENCE eventing.fences;
CREATE TABLE eventing.leases (
    name       text COLLATE "C" NOT NULL,
    tenant_id  text COLLATE "C" NOT NULL,
    fence      bigint      NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (name, tenant_id)
) WITH (fillfactor = 30);

-- How far each consumer has read a tenant's stream, and why it cannot go on, if it cannot.
CREATE TABLE eventing.consumer_checkpoints (
    consumer  text COLLATE "C" NOT NULL,
    tenant_id text COLLATE "C" NOT NULL,
    epoch     bigint NOT NULL,
    sequence  bigint NOT NULL,
    stall     text,
    moved_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (consumer, tenant_id)
) WITH (fillfactor = 30);

-- The messages that a consumer has admitted, with what became of each.
CREATE TABLE eventing.inbox (
    consumer    text COLLATE "C" NOT NULL,
    tenant_id   text COLLATE "C" NOT NULL,
    epoch       bigint NOT NULL,
    sequence    bigint NOT NULL,
    result      text   NOT NULL,
    admitted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (consumer, tenant_id, epoch, sequence)
);

-- Messages to send. A row only names what its message is about: the body is made when it is sent.
CREATE TABLE eventing.outbox (
    position     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic        text COLLATE "C" NOT NULL,
    tenant_id    text COLLATE "C" NOT NULL,
    subject      text NOT NULL,
    message_id   text NOT NULL,
    trace_parent text,
    created_at   timestamptz NOT NULL DEFAULT now(),
    sent_at      timestamptz
);
CREATE INDEX outbox_unsent ON eventing.outbox (topic, position) WHERE sent_at IS NULL;

-- Temporal stores. The events are the truth, and replaying them gives temporal_current.
CREATE TABLE timeline.temporal_transactions (
    tx_id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tx_time         timestamptz NOT NULL DEFAULT clock_timestamp(),
    store           text COLLATE "C" NOT NULL,
    tenant_id       text COLLATE "C" NOT NULL,
    actor_id        text,
    correlation_id  text COLLATE "C",
    record_sequence bigint  -- the system record that committed with it
);
CREATE INDEX temporal_transactions_by_store ON timeline.temporal_transactions (store, tx_id);
CREATE INDEX temporal_transactions_by_correlation ON timeline.temporal_transactions (correlation_id)
    WHERE correlation_id IS NOT NULL;

CREATE TABLE timeline.temporal_events (
    tx_id      bigint NOT NULL,
    store      text COLLATE "C" NOT NULL,
    tenant_id  text COLLATE "C" NOT NULL,
    subject_id text COLLATE "C" NOT NULL,
    event_kind text NOT NULL,
    value      text,  -- the whole subject as JSON, or NULL if it is retracted
    PRIMARY KEY (store, tenant_id, subject_id, tx_id)
);
CREATE INDEX temporal_events_by_transaction ON timeline.temporal_events (tx_id);

CREATE TABLE timeline.temporal_current (
    store       text COLLATE "C" NOT NULL,
    tenant_id   text COLLATE "C" NOT NULL,
    subject_id  text COLLATE "C" NOT NULL,
    value       text   NOT NULL,
    as_of_tx_id bigint NOT NULL,
    listed_at   timestamptz NOT NULL,  -- these two are derived from value, for lists
    labels      text[] NOT NULL,
    PRIMARY KEY (subject_id, store, tenant_id)
);
CREATE INDEX temporal_current_by_time ON timeline.temporal_current (store, tenant_id, listed_at, subject_id);

CREATE TABLE timeline.temporal_stores (
    store             text COLLATE "C" PRIMARY KEY,
    profile           text,         -- the one that compaction last ran under
    compaction_floor  timestamptz,  -- history before it is gone
    last_compaction   json,
    last_replay_check json
);

-- A job that has not ended. Its input may be personal, so it is here and not in the job's history.
CREATE TABLE timeline.job_work (
    tenant_id  text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    kind       text COLLATE "C" NOT NULL,
    input      text    NOT NULL,
    progress   real    NOT NULL DEFAULT 0,
    attempts   integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant_id, id)
);

-- What a job made, in compressed parts, so that any replica can serve it.
CREATE TABLE timeline.job_files (
    tenant_id text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    part      integer NOT NULL,
    data      bytea   NOT NULL,
    PRIMARY KEY (tenant_id, id, part)
);
ALTER TABLE timeline.job_files ALTER data SET STORAGE EXTERNAL;
