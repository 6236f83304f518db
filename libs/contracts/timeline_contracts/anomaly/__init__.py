"""Rules, alerts and baselines."""
