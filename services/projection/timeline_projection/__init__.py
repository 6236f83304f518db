"""The projection service: findings' dispositions into the causal timeline, each exactly once."""
