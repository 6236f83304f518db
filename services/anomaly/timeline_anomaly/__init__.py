"""The anomaly service: it follows each chain, raises alerts, and witnesses checkpoints."""
