-- Summaries of a catch-up that have grown since people last heard of them, and when to announce that.
CREATE TABLE timeline.alert_updates_due (
    tenant_id text COLLATE "C" NOT NULL,
    alert_id  text COLLATE "C" NOT NULL,
    due_at    timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, alert_id)
);
