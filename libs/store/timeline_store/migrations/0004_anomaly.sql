-- What the anomaly rules remember, a cell for each subject and span of event time. Derived from the log.
CREATE TABLE timeline.anomaly_cells (
    bucket    bigint  NOT NULL,  -- the number of the span
    touched   integer NOT NULL,  -- the day on which its newest event was received
    tenant_id text COLLATE "C" NOT NULL,
    subject   bytea   NOT NULL,  -- a digest
    value     bytea   NOT NULL,  -- MessagePack
    sequences bigint[],          -- if the subject is an address: the entries whose erasure deletes the cell
    PRIMARY KEY (subject, bucket, tenant_id)
) WITH (fillfactor = 70);
CREATE INDEX anomaly_cells_by_age ON timeline.anomaly_cells (tenant_id, touched);
