-- A follower with nothing new to read is still given a turn from this time on, for work that it has put off.
ALTER TABLE eventing.consumer_checkpoints ADD COLUMN wake_at timestamptz;

-- The historical alerts that each destination has not sent, by their place in the alert feed.
CREATE TABLE timeline.withheld_alerts (
    tenant_id       text COLLATE "C" NOT NULL,
    destination_id  text COLLATE "C" NOT NULL,
    sequence_number bigint NOT NULL,
    PRIMARY KEY (tenant_id, destination_id, sequence_number),
    FOREIGN KEY (tenant_id, destination_id) REFERENCES timeline.connectors ON DELETE CASCADE
);
