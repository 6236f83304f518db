-- When the tenant was told, by an alert, that the letter would expire. None is deleted before that.
ALTER TABLE timeline.dead_letters ADD COLUMN warned_at timestamptz;
