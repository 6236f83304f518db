"""The ingest service: events in, over HTTP and JetStream."""
