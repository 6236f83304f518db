"""Running `timeline_detection`'s rules on the event loop. The same events in the same order give the same findings."""
