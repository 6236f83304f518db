"""All that the services share in PostgreSQL."""
