"""The client of Timeline's HTTP API."""
