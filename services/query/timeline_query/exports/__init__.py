"""Exports of the audit log, as durable jobs."""
