"""Rules, alerts, and what the rules remember."""
