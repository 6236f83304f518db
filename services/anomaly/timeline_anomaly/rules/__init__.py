"""The rules. They do no I/O: the same events in the same order give the same findings."""
