"""Events that something else sends, such as a host or Kubernetes' webhook. A poll looks for them in the log itself."""

from timeline_connectors.sources.visits import Adapter, Sample, Step, Visit
from timeline_contracts.connectors.sources import PushConfig
from timeline_contracts.wire import Time, Wire
from timeline_search.selections import watched_by
from timeline_search.tree import Predicate
from timeline_store.log.reader import LogReader

_SPAN = 20_000  # Entries that one query goes through.
_LARGEST_SAMPLE = 100_000  # A test shows no event of more characters, so that its answer stays small.


class _Cursor(Wire):
    sequence: int | None = None
    polled_at: Time | None = None


async def _poll(visit: Visit) -> Step:
    cursor, poll_seconds = _Cursor.model_validate_json(visit.cursor), visit.definition.poll_seconds
    async with visit.services.db.reading() as conn:
        log = LogReader(conn, visit.source.tenant)
        end = await log.last_link()
        start = end if cursor.sequence is None else min(cursor.sequence, end)
        last = min(start + _SPAN, end)
        arrived = len(await log.matching(_selection(visit), start + 1, last)) if last > start else 0
    # If polls were missed, Timeline may have been down as a whole, and nobody could have sent anything.
    away = (visit.time - (cursor.polled_at or visit.progress.began_at)).total_seconds()
    missed = cursor.polled_at is None or away > poll_seconds + visit.services.settings.lease_seconds
    moved, at_end = _Cursor(sequence=last, polled_at=visit.time), last == end
    return Step(moved, poll_seconds if at_end else 0, at_end, arrived=arrived, unwatched=away if missed else 0)


async def _sample(visit: Visit) -> Sample:
    async with visit.services.db.reading() as conn:
        log = LogReader(conn, visit.source.tenant)
        end = await log.last_link()
        found = await log.matching(_selection(visit), max(end - _SPAN + 1, 1), end)
        events = [log.view(row) for row in await log.page_of(found[-5:])]
    detail = f"Of the last {min(end, _SPAN):,} entries, {len(found):,} match."
    return Sample(detail, stored=[event for event in events if len(str(event)) <= _LARGEST_SAMPLE])


def _selection(visit: Visit) -> Predicate:
    return watched_by(PushConfig.model_validate(visit.definition.config), visit.services.settings)


ADAPTER = Adapter(_poll, None, _sample)
