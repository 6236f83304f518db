-- How many events each hour, day or week holds, so that totals and stats need not read them all. Derived.

-- The tallies count exactly the tenant's stored events up to this sequence. The row's lock orders their changes.
CREATE TABLE timeline.audit_tallied (
    tenant_id text COLLATE "C" PRIMARY KEY,
    through   bigint NOT NULL
) WITH (fillfactor = 30);

-- A row fills the columns of its kind only. They are named as in the events, so that one filter fits both tables.
CREATE TABLE timeline.audit_tallies (
    timestamp      timestamptz NOT NULL,  -- the start of the period
    events         bigint      NOT NULL,
    kind           smallint    NOT NULL,
    hours          smallint    NOT NULL,
    tenant_id      text COLLATE "C" NOT NULL,
    digest         bytea       NOT NULL,  -- of the values below, which together may be too long for an index
    module         text COLLATE "C",
    action         text COLLATE "C",
    severity       text COLLATE "C",
    outcome        text COLLATE "C",
    classification text COLLATE "C",
    actor_id       text COLLATE "C",
    resource_type  text COLLATE "C",
    resource_id    text COLLATE "C",
    PRIMARY KEY (tenant_id, kind, hours, timestamp, digest)
) WITH (fillfactor = 80);
