"""Taking over the audit table of a Stella Ops Timeline."""
