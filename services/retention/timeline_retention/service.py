"""The retention service's wiring: the scheduled cycle, its gauges and the jobs about one person."""

from functools import partial

from timeline_retention.erasure.access_report import report_job
from timeline_retention.erasure.job import erasure_job
from timeline_retention.maintenance.gauges import Gauges
from timeline_retention.operations import run_cycle
from timeline_retention.schedule import Schedule
from timeline_runtime.context import Context
from timeline_runtime.loops import run_periodically
from timeline_runtime.serving import Service
from timeline_runtime.work.jobs import job_tasks
from timeline_store.governance import erasures

# A search for a person reads a whole log, so many tenants' run together and share the time. Each holds one page.
_SLOTS = 16


def build(ctx: Context) -> Service:
    schedule = Schedule(ctx.db, ctx.settings, ctx.metrics, partial(run_cycle, ctx))
    gauges = Gauges(ctx.db, ctx.metrics)
    refresh_gauges = partial(run_periodically, "gauges", gauges.refresh, 5 * ctx.settings.sweep_seconds)
    erase = partial(erasure_job, ctx.keyring, ctx.writer, ctx.broker, ctx.restores)
    erasure_tasks = job_tasks(ctx.db, ctx.broker, ctx.settings, erasures.KIND, erase, gives_up=False, slots=_SLOTS)
    report = partial(report_job, ctx.keyring, ctx.writer, ctx.broker)
    report_tasks = job_tasks(ctx.db, ctx.broker, ctx.settings, erasures.REPORT_KIND, report, slots=_SLOTS)
    return Service(tasks=[schedule.run, refresh_gauges, *erasure_tasks, *report_tasks])
