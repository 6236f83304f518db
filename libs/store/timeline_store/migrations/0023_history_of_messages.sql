-- What the sender declared as history stays history when it is stored later. The value becomes `provenance.history`.
ALTER TABLE timeline.dead_letters ADD COLUMN history text;
ALTER TABLE timeline.parked_messages ADD COLUMN history text;
