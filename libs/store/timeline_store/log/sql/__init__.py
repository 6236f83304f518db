"""The SQL behind `LogReader` and `LockedLog`, one job to a module. Nothing outside `log/` imports it."""
