-- The audit log, format version 1. Text that is compared or ordered is in the "C" collation, so that order is by
-- bytes and no upgrade of the C library can corrupt an index.
--
-- Where a value is looked up, it stands before tenant_id in its index. The planner takes a tenant that it has no
-- statistics for to have one row, and would otherwise scan any index that starts with the tenant.

-- One row per tenant. Its lock orders that tenant's appends. An empty checkpoint is the head of an empty chain.
CREATE TABLE timeline.audit_heads (
    tenant_id  text COLLATE "C" PRIMARY KEY,
    checkpoint text  NOT NULL DEFAULT '',
    last_link  text  NOT NULL DEFAULT '',
    frontier   bytea NOT NULL DEFAULT ''  -- the Merkle frontier before last_link
) WITH (fillfactor = 30);

-- The links. Nothing is ever deleted here, so an id stays taken after its event is purged.
CREATE TABLE timeline.audit_chain (
    sequence_number   bigint      NOT NULL,
    previous_system   bigint      NOT NULL,
    timestamp         timestamptz NOT NULL,
    received_at       timestamptz NOT NULL,
    header_removed_by bigint,               -- the purge record; not hashed
    epoch             integer     NOT NULL,
    format_version    smallint    NOT NULL,
    tenant_id         text COLLATE "C" NOT NULL,
    classification    text COLLATE "C" NOT NULL,
    previous_hash     bytea       NOT NULL,
    id_digest         bytea       NOT NULL,
    header_digest     bytea       NOT NULL,
    content_hash      bytea       NOT NULL,
    subtrees          bytea       NOT NULL,  -- hashes of the complete subtrees that end at this leaf, from level 1 up
    PRIMARY KEY (tenant_id, sequence_number),
    UNIQUE (id_digest, tenant_id)
);

-- Header, identity and content. The two JSON layers are text, because their very bytes are hashed.
CREATE TABLE timeline.unified_audit_events (
    sequence_number     bigint      NOT NULL,
    timestamp           timestamptz NOT NULL,
    identity_removed_by bigint,             -- the erase records; not hashed
    content_removed_by  bigint,
    tenant_id           text COLLATE "C" NOT NULL,
    id                  text COLLATE "C" NOT NULL,
    module              text COLLATE "C" NOT NULL,
    action              text COLLATE "C" NOT NULL,
    severity            text COLLATE "C" NOT NULL,
    outcome             text COLLATE "C",
    classification      text COLLATE "C" NOT NULL,
    actor_id            text COLLATE "C",
    actor_type          text COLLATE "C",
    resource_type       text COLLATE "C",
    resource_id         text COLLATE "C",
    correlation_id      text COLLATE "C",
    parent_event_id     text COLLATE "C",
    tags                text[] COLLATE "C",
    submitted_by        text COLLATE "C",
    provenance          text,
    identity_digest     bytea NOT NULL,
    content_digest      bytea NOT NULL,
    identity            text,
    content             text,
    search_text         text COLLATE "C" NOT NULL,  -- derived from the columns above
    PRIMARY KEY (tenant_id, sequence_number, timestamp)
) PARTITION BY RANGE (timestamp);

CREATE INDEX audit_events_by_time ON timeline.unified_audit_events (tenant_id, timestamp);
CREATE INDEX audit_events_by_module ON timeline.unified_audit_events (module, tenant_id, timestamp);
CREATE INDEX audit_events_by_action ON timeline.unified_audit_events (action, tenant_id, timestamp);
CREATE INDEX audit_events_by_actor ON timeline.unified_audit_events (actor_id, tenant_id, timestamp)
    WHERE actor_id IS NOT NULL;
CREATE INDEX audit_events_by_resource ON timeline.unified_audit_events (resource_id, tenant_id)
    WHERE resource_id IS NOT NULL;
CREATE INDEX audit_events_by_correlation ON timeline.unified_audit_events (correlation_id, tenant_id)
    WHERE correlation_id IS NOT NULL;
CREATE INDEX audit_events_system ON timeline.unified_audit_events (action, tenant_id, sequence_number)
    WHERE module = '_system';
CREATE INDEX audit_events_by_token ON timeline.unified_audit_events USING gin (string_to_array(search_text, ' '));

CREATE TABLE timeline.unified_audit_events_default PARTITION OF timeline.unified_audit_events DEFAULT;

DO $$
DECLARE
    month timestamp;
BEGIN
    FOR ahead IN -3..4 LOOP
        month := date_trunc('month', now() AT TIME ZONE 'UTC') + make_interval(months => ahead);
        EXECUTE format(
            'CREATE TABLE timeline.%I PARTITION OF timeline.unified_audit_events FOR VALUES FROM (%L) TO (%L)',
            'unified_audit_events_' || to_char(month, 'YYYY_MM'),
            to_char(month, 'YYYY-MM-DD') || ' 00:00+00',
            to_char(month + interval '1 month', 'YYYY-MM-DD') || ' 00:00+00');
    END LOOP;
END $$;

-- The modules and actions that a tenant has sent: what its filters may name. Derived.
CREATE TABLE timeline.audit_catalog (
    tenant_id text COLLATE "C" NOT NULL,
    module    text COLLATE "C" NOT NULL,
    action    text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, module, action)
);

-- The rows of new entries. Times are text, because drivers take the first and the last instant for infinities.
CREATE TYPE timeline.new_link AS (
    sequence_number bigint, "timestamp" text, classification text, format_version smallint, epoch integer,
    previous_hash bytea, previous_system bigint, id_digest bytea, header_digest bytea, content_hash bytea,
    subtrees bytea
);
CREATE TYPE timeline.new_event AS (
    sequence_number bigint, "timestamp" text, classification text, id text, module text, action text, severity text,
    outcome text, actor_id text, actor_type text, resource_type text, resource_id text, correlation_id text,
    parent_event_id text, tags text[], submitted_by text, provenance text, identity_digest bytea,
    content_digest bytea, identity text, content text, search_text text
);

-- Store new entries and their signed head. A caller that holds the head's lock passes NULL for `expected`. One that
-- does not gets false, and nothing is stored, unless the head is still as expected and every id is new.
-- The append that fills the search index's pending list also merges it, so that list is kept short.
CREATE FUNCTION timeline.append(
    tenant text, expected timeline.audit_heads, head timeline.audit_heads, received timestamptz,
    links timeline.new_link[], events timeline.new_event[], modules text[], actions text[]
) RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET lock_timeout = '5s'
SET gin_pending_list_limit = '1MB' AS $$
BEGIN
    IF expected.tenant_id IS NOT NULL THEN
        PERFORM FROM timeline.audit_heads h WHERE h.tenant_id = tenant AND h = expected FOR UPDATE;
        IF NOT FOUND OR EXISTS (
            SELECT FROM unnest(links) l, LATERAL (
                SELECT FROM timeline.audit_chain c WHERE (c.id_digest, c.tenant_id) >= (l.id_digest, tenant)
                   AND (c.id_digest, c.tenant_id) <= (l.id_digest, tenant) AND c.id_digest = l.id_digest LIMIT 1
            ) taken
        ) THEN
            RETURN false;
        END IF;
        PERFORM set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
    END IF;
    INSERT INTO timeline.audit_chain (
        tenant_id, received_at, sequence_number, timestamp, classification, format_version, epoch, previous_hash,
        previous_system, id_digest, header_digest, content_hash, subtrees
    ) SELECT
        tenant, received, sequence_number, l.timestamp::timestamptz, classification, format_version, epoch,
        previous_hash, previous_system, id_digest, header_digest, content_hash, subtrees
    FROM unnest(links) l;
    INSERT INTO timeline.unified_audit_events (
        tenant_id, sequence_number, timestamp, classification, id, module, action, severity, outcome, actor_id,
        actor_type, resource_type, resource_id, correlation_id, parent_event_id, tags, submitted_by, provenance,
        identity_digest, content_digest, identity, content, search_text
    ) SELECT
        tenant, sequence_number, e.timestamp::timestamptz, classification, id, module, action, severity, outcome,
        actor_id, actor_type, resource_type, resource_id, correlation_id, parent_event_id, tags, submitted_by,
        provenance, identity_digest, content_digest, identity, content, search_text
    FROM unnest(events) e;
    INSERT INTO timeline.audit_catalog SELECT tenant, * FROM unnest(modules, actions) ON CONFLICT DO NOTHING;
    UPDATE timeline.audit_heads SET checkpoint = head.checkpoint, last_link = head.last_link, frontier = head.frontier
    WHERE tenant_id = tenant;
    RETURN true;
END $$;
