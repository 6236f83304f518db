"""What the query service runs."""

from timeline_query.log import chain, correlations, dead_letters, events, feed, stats
from timeline_runtime.context import Context
from timeline_runtime.serving import Service


def build(ctx: Context) -> Service:
    modules = (events, stats, correlations, feed, chain, dead_letters)
    return Service([route for module in modules for route in module.routes], [ctx.heads.listen])
