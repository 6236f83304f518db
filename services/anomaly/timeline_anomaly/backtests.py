"""What a draft rule would have raised. It runs on state in memory, and stores only its job's result."""

import asyncio
from collections.abc import Collection
from functools import partial

from timeline_anomaly.rules.engine import Engine
from timeline_anomaly.rules.storage import IN_MEMORY, ReadEvents, Storage
from timeline_contracts.anomaly.alerts import EVENTS_UNJUDGED, BacktestRequest, StoredAlert
from timeline_contracts.anomaly.rules import make_rule
from timeline_contracts.errors import Refusal
from timeline_contracts.times import now
from timeline_detection.events import MINUTE, RuleEvent, to_micros
from timeline_detection.kinds.table import detectors_of
from timeline_detection.state import RuleState
from timeline_runtime.work.jobs import Run
from timeline_store.anomaly.rules import read_rulebook
from timeline_store.log.reader import LogReader

_SHOWN = 200
_MOST_EVENTS, _MOST_ALERTS = 1_000_000, 20_000
_MOST_MINUTES = 15  # The work on one event is bounded, but a costly rule on a million would hold a worker for days.
_TURN_SECONDS, _TURN_EVENTS = 0.02, 200


class Replay:
    """Applies an engine to events from a blank state, and keeps the alerts in memory.

    Alerts need earlier events again. It keeps all that it is given, unless it has a way to `read` them from the log.
    """

    def __init__(self, tenant: str, engine: Engine, historical_minutes: float, read: ReadEvents | None = None) -> None:
        self._engine, self._state, self._keeps_events = engine, RuleState(), read is None
        self._events: dict[int, RuleEvent] = {}
        late_after = int(historical_minutes * MINUTE)
        self._storage = Storage(IN_MEMORY.load, self._kept_alerts, read or self._kept_events, late_after)
        self.alerts: dict[str, StoredAlert] = {}
        self.omitted = 0

    async def judge(self, events: list[RuleEvent]) -> None:
        """Judge the next events, and give other tasks a turn now and then."""
        if self._keeps_events:
            self._events |= {event.sequence: event for event in events}
        while events:
            verdict = await self._engine.judge(events[:_TURN_EVENTS], self._state, self._storage, _TURN_SECONDS)
            self.omitted += verdict.omitted
            for key, finding in verdict.findings.items():
                known = self.alerts.get(key)
                self.alerts[key] = finding.extending(known) if known else finding.opened(key)
            events = events[verdict.judged :]
            await asyncio.sleep(0)

    async def _kept_alerts(self, alert_ids: list[str]) -> dict[str, StoredAlert]:
        return {key: self.alerts[key] for key in alert_ids if key in self.alerts}

    async def _kept_events(self, sequences: Collection[int]) -> dict[int, RuleEvent]:
        return {sequence: self._events[sequence] for sequence in sequences if sequence in self._events}


async def _read_events(run: Run, sequences: Collection[int]) -> dict[int, RuleEvent]:
    async with run.db.reading() as conn:
        return await LogReader(conn, run.tenant).events_at(sequences)


def _too_large(what: str) -> Refusal:
    return Refusal(400, "backtest_too_large", f"A backtest may have {what}. Narrow its dates.")


async def backtest(run: Run) -> None:
    settings, request = run.settings, BacktestRequest.model_validate_json(run.input)
    rule = make_rule(request.rule, run.job.id, now(), now(), 1)
    hours = (await read_rulebook(run.db, run.tenant)).hours
    detectors = await asyncio.to_thread(detectors_of, run.tenant, rule, hours, settings)
    needs_baselines = any(detector.needs_baselines for detector in detectors)
    engine = Engine(detectors, settings.baseline_rollup_max_distinct_groups if needs_baselines else None)
    since = to_micros(request.start_date) - max(detector.memory() for detector in detectors)
    end = to_micros(request.end_date or now())
    async with run.db.reading() as conn:
        first, last, count = await LogReader(conn, run.tenant).sequences_between(since, end, _MOST_EVENTS + 1)
    if count > _MOST_EVENTS:
        raise _too_large(f"{_MOST_EVENTS:,} events, with those that its range is judged against")
    replay, done = Replay(run.tenant, engine, settings.historical_minutes, partial(_read_events, run)), first - 1
    try:
        async with asyncio.timeout(60 * _MOST_MINUTES) as limit:
            while done < last:
                async with run.db.reading() as conn:
                    page, done = await LogReader(conn, run.tenant).event_page(done + 1, last, engine.reading)
                await replay.judge([event for event in page if since <= event.time <= end])
                if len(replay.alerts) > _MOST_ALERTS:
                    raise _too_large(f"{_MOST_ALERTS:,} alerts")
                async with run.step((done - first + 1) / (last - first + 1)):
                    pass
    except TimeoutError:
        if not limit.expired():
            raise
        raise _too_large(f"{_MOST_MINUTES} minutes") from None
    within = [alert for alert in replay.alerts.values() if alert.last_seen_at >= request.start_date]
    unjudged = sum(alert.event_count for alert in within if alert.rule_kind == EVENTS_UNJUDGED)
    within = [alert for alert in within if alert.rule_kind != EVENTS_UNJUDGED]
    within.sort(key=lambda alert: alert.detected_at)
    result = {
        "items": [alert.model_dump(mode="json") for alert in within[:_SHOWN]],
        "totalCount": len(within),
        "matchedEvents": sum(alert.event_count for alert in within),
        "eventsRead": count,
        "omittedEvents": replay.omitted,
        "unjudgedEvents": unjudged,
    }
    async with run.step() as conn:
        await run.complete(conn, result)
