-- A withdrawal is a revocation, a demotion or an erasure. The broker keeps a copy of each, so that no restore undoes it.

-- How far this database has been compared with those copies. It has one row, once it has been.
CREATE TABLE timeline.witnessed_database (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    fingerprint text   NOT NULL,  -- of the database in which this row was written, so that a restored one differs
    stream      text   NOT NULL,  -- when the broker's stream was made
    message     bigint NOT NULL
);

-- How far each tenant's log has been copied. It counts only for the stream and the signing key that `target` names.
CREATE TABLE timeline.kept_withdrawals (
    tenant_id text COLLATE "C" PRIMARY KEY,
    target    text   NOT NULL,
    epoch     bigint NOT NULL,
    sequence  bigint NOT NULL
);

-- The withdrawals whose records this database lacked. Their tenant is closed until each has been applied again.
CREATE TABLE timeline.lost_withdrawals (
    tenant_id  text COLLATE "C" NOT NULL,
    record_id  text COLLATE "C" NOT NULL,
    is_erasure boolean NOT NULL,
    sealed     bytea   NOT NULL,
    applied_at timestamptz,
    PRIMARY KEY (tenant_id, record_id)
);
CREATE INDEX lost_withdrawals_waiting ON timeline.lost_withdrawals (tenant_id) WHERE applied_at IS NULL;
