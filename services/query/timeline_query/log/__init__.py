"""Routes that read the audit log."""
