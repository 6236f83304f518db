"""The anomaly service's wiring: the rules' follower, the witness, the alerts' publisher and the backtests."""

from functools import partial

from timeline_anomaly.backtests import backtest
from timeline_anomaly.evaluation import Evaluator
from timeline_anomaly.pack_updates import compile_packs, update_packs
from timeline_anomaly.publishing import alert_message
from timeline_anomaly.witness import CheckpointChecker
from timeline_contracts.anomaly.alerts import BACKTEST, INTEGRITY
from timeline_runtime.context import Context
from timeline_runtime.loops import Task, run_periodically
from timeline_runtime.serving import Service
from timeline_runtime.work.follower import Follower
from timeline_runtime.work.jobs import job_tasks
from timeline_store.anomaly import alerts
from timeline_store.eventing.outbox import HeldBack
from timeline_store.followers import RULES

_TENANTS_AT_ONCE = 4
"""Whose rules are judged side by side, so that a few with costly rules keep no other waiting."""


def build(ctx: Context) -> Service:
    db, broker, settings = ctx.db, ctx.broker, ctx.settings
    evaluator = Evaluator(db, ctx.outbox, settings, ctx.metrics)
    checker = CheckpointChecker(db, ctx.keyring, ctx.witness, ctx.outbox, ctx.metrics)

    async def held_back() -> HeldBack:
        """An alert may name somebody whose erasure a restore has undone. One about the log's integrity names nobody."""
        return HeldBack((await ctx.restores.compared()).unerased, but_for=f".{INTEGRITY}")

    tasks: list[Task] = [
        *Follower(db, settings, RULES, evaluator.handle_page, slots=_TENANTS_AT_ONCE, most_rest_seconds=0.5).tasks(
            broker
        ),
        partial(checker.follow, broker, settings),
        partial(run_periodically, "witness", checker.sweep, settings.witness_sweep_seconds),
        partial(run_periodically, "summaries", evaluator.announce_summaries, settings.sweep_seconds),
        compile_packs,
        partial(run_periodically, "packs", partial(update_packs, db, ctx.writer), 60 * settings.sweep_seconds),
        partial(ctx.outbox.relay, alerts.TOPIC, partial(alert_message, settings.public_url), held_back),
        *job_tasks(db, broker, settings, BACKTEST, backtest),
    ]
    return Service([], tasks)
