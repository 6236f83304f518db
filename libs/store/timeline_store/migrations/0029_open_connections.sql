-- The SSH connections that have named their user in one piece of a posted log, and whose end is still to come.
CREATE TABLE timeline.open_connections (
    tenant_id text COLLATE "C" NOT NULL,
    process   text COLLATE "C" NOT NULL,
    seen      timestamptz NOT NULL,
    parts     json NOT NULL,
    noted_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, process)
);
