"""The query service: the read and administration API."""
