"""The parts of the benchmark, in the order in which they run.

To add one, write a module in this folder with an `async def measure(rig)` that yields `Figure`s, and name it below.
Give it a place in `docs/performance.md` too.
"""

PARTS = (
    "headline",
    "ingest",
    "growth",
    "imports",
    "redaction",
    "queries",
    "search",
    "access",
    "evidence",
    "retention",
    "anomaly",
    "rules",
    "sources",
    "destinations",
    "neighbours",
    "causal",
    "emitter",
    "scale",
)
