"""The audit log's tables: the append, reads and verification."""
