"""Upkeep of the tables: compaction, expiry and their metrics."""
