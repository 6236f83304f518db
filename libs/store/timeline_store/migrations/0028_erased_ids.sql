-- Events that an erasure had reached and a restore then lost. Each is erased when a producer sends it again.
CREATE TABLE timeline.erased_ids (
    tenant_id text COLLATE "C" NOT NULL,
    id_digest bytea NOT NULL,
    layer     text  NOT NULL,  -- 'header' stands for the whole entry
    job_id    text  NOT NULL,
    seal      text  NOT NULL,  -- so that a row put into the database erases nothing
    PRIMARY KEY (tenant_id, id_digest, layer)
);
