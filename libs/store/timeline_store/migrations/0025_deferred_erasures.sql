-- The signed order of an erasure from which a hold keeps a message that may be stored meanwhile. It is carried out
-- again when a hold is released.
CREATE TABLE timeline.deferred_erasures (
    tenant_id text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,  -- that of its job
    input     text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
