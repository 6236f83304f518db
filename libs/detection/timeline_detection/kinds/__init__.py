"""The kinds of rule. `table` says which detectors each kind has."""
