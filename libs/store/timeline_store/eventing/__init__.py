"""Leases, positions, the outbox, temporal stores and jobs: what workers keep in the database instead of in memory."""
