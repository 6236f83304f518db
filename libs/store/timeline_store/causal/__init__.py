"""The causal timeline: its events, their clock, and the dispositions that wait to join them."""
