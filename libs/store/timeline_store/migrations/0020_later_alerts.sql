-- Finds the alerts that follow or continue an alert. Only those are in it, and no earlier release raised any.
CREATE INDEX temporal_current_later_alerts ON timeline.temporal_current USING gin (labels)
    WITH (fastupdate = off) WHERE store = 'alerts' AND labels @> '{later:True}';
