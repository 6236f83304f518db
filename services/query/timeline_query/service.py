"""What the query service runs."""

from functools import partial

from timeline_query import jobs
from timeline_query.anomaly import routes as anomalies
from timeline_query.causal import exporting, indexer, projection, replays, traces
from timeline_query.console import routes as console
from timeline_query.exports import routes as exports
from timeline_query.exports.work import export
from timeline_query.governance import erasure, holds, policies
from timeline_query.log import chain, correlations, dead_letters, events, feed, proofs, stats, tallying
from timeline_query.operator import backlogs, health, storage
from timeline_runtime.context import Context
from timeline_runtime.jobs import job_tasks
from timeline_runtime.serving import Service, Task


def build(ctx: Context) -> Service:
    modules = (
        events,
        stats,
        correlations,
        feed,
        chain,
        proofs,
        dead_letters,
        exports,
        policies,
        holds,
        erasure,
        storage,
        health,
        traces,
        indexer,
        replays,
        exporting,
        projection,
        anomalies,
        console,
    )
    tasks: list[Task] = [
        ctx.heads.listen,
        partial(jobs.announce, ctx),
        partial(jobs.expire_files, ctx),
        partial(backlogs.watch_backlogs, ctx),
        partial(tallying.keep_tallies, ctx),
        *job_tasks(ctx, exports.KIND, export),
        *job_tasks(ctx, replays.KIND, replays.replay),
        *job_tasks(ctx, exporting.KIND, exporting.export),
    ]
    return Service([route for module in modules for route in module.routes], tasks)
