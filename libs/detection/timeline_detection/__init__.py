"""Detection with no I/O: Sigma, the packs of rules, and the wording of alerts."""
