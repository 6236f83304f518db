-- The causal timeline.

-- Each tenant's hybrid logical clock, shared by all replicas. Whoever writes its events locks this row first.
CREATE TABLE timeline.hlc_state (
    tenant_id text COLLATE "C" PRIMARY KEY,
    millis    bigint  NOT NULL DEFAULT 0,
    counter   integer NOT NULL DEFAULT 0,
    position  bigint  NOT NULL DEFAULT 0  -- the last that was given
) WITH (fillfactor = 30);

-- Events of every envelope. Collation "C" makes the order of nodes that of their code points. `json` keeps the
-- text that was hashed.
CREATE TABLE timeline.events (
    tenant_id       text COLLATE "C" NOT NULL,
    position        bigint      NOT NULL,
    hlc_millis      bigint      NOT NULL,
    ts_wall         timestamptz NOT NULL,
    received_at     timestamptz NOT NULL,
    hlc_counter     integer     NOT NULL,
    size            integer     NOT NULL,  -- about that of the three JSON columns, to bound a page
    skewed          boolean     NOT NULL,
    hlc_node        text COLLATE "C" NOT NULL,
    envelope        text        NOT NULL,  -- hlc, indexer or disposition
    event_id        text COLLATE "C" NOT NULL,
    correlation_id  text COLLATE "C",
    service         text COLLATE "C" NOT NULL,
    kind            text COLLATE "C" NOT NULL,
    severity        text        NOT NULL,
    actor           text,
    trace_id        text COLLATE "C",
    links           json,                  -- traceParent, engineVersion and evidence
    attributes      json,
    payload         json,
    payload_digest  bytea,
    retry_key       bytea,                 -- tells a retry where event_id cannot
    source_epoch    bigint,                -- a disposition's place in its stream
    source_sequence bigint,
    removed         text,                  -- erased or purged
    removed_by      bigint,                -- the system record of that
    digest          bytea       NOT NULL,  -- of the row, as intake or a removal left it
    PRIMARY KEY (event_id, tenant_id)
) PARTITION BY LIST (tenant_id);
-- pg_dump refuses a table with forced row-level security, but reads a partition directly. Nothing else names it.
CREATE TABLE timeline.events_default PARTITION OF timeline.events DEFAULT;
-- For a tenant that the statistics do not know yet, the planner would take any index that starts with the tenant
-- for any lookup, and read all of the tenant's rows each time. So those that do are partial, on a condition that
-- always holds, and serve only the queries that state it.
CREATE UNIQUE INDEX events_by_position ON timeline.events (tenant_id, position) WHERE position > 0;
CREATE INDEX events_by_time ON timeline.events (tenant_id, ts_wall, position) WHERE ts_wall > '-infinity';
CREATE UNIQUE INDEX events_by_retry_key ON timeline.events (retry_key, tenant_id) WHERE retry_key IS NOT NULL;
CREATE INDEX events_by_correlation
    ON timeline.events (correlation_id, tenant_id, hlc_millis, hlc_counter, hlc_node, event_id);
CREATE INDEX events_by_trace ON timeline.events (trace_id, tenant_id) WHERE trace_id IS NOT NULL;

ALTER TABLE timeline.events ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON timeline.events USING (tenant_id = current_setting('app.current_tenant', true));

-- Dispositions that have left the broker or the feed and are not projected yet. Here they are put in order, and a
-- stalled tenant's cannot fill the broker. Sequence 0 only announces its epoch.
CREATE TABLE timeline.waiting_dispositions (
    tenant_id   text COLLATE "C" NOT NULL,
    epoch       bigint      NOT NULL,
    sequence    bigint      NOT NULL,
    stranger    text        NOT NULL,  -- '', or which part names another tenant: 'payload' or 'envelope'; 'skipped'
    position    bigint GENERATED ALWAYS AS IDENTITY,
    received_at timestamptz NOT NULL DEFAULT now(),
    body        bytea       NOT NULL,
    PRIMARY KEY (tenant_id, epoch, sequence, stranger)
);
CREATE INDEX waiting_dispositions_by_position ON timeline.waiting_dispositions (position);
