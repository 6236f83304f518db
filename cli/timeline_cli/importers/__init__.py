"""From files to batches of events, for `timeline import`."""
