"""The causal timeline: queries, the critical path, replay and export."""
