"""The one door to the audit log. No other code names its tables or holds its rows.

`reader.LogReader` reads one tenant's log, and `append.LockedLog` appends and removes under the head's lock.
`installation` answers questions about all tenants. `derived`, `tallies`, `search_index` and `partitions` are upkeep.
"""
