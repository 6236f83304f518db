"""Policies, holds and the removals that they govern."""
