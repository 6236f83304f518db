"""Reading the next batch of events for a destination. It is read for each try, so what was erased is not sent."""

from typing import Any

from timeline_connectors.destinations.batches import Adapter, Batch, Event, Target
from timeline_contracts import jsontext
from timeline_contracts.names import SYSTEM_MODULE
from timeline_search.filters import NOT_ACCESS_LOG, asks_for_access_log
from timeline_search.selections import sent_to
from timeline_search.tree import all_of
from timeline_store.connectors.destinations import SKIP
from timeline_store.log.reader import PAGE_ENTRIES, LogReader

_MOST_PAGES = 12


async def read_events(
    log: LogReader, target: Target, adapter: Adapter, first: int, last: int, most_events: int, *, whole: bool
) -> Batch:
    """Read from `first` until the batch is full or has reached `last`. A `whole` span is read however full it gets."""
    predicate, head = sent_to(target.definition, target.settings), await log.head()
    if not asks_for_access_log(predicate):
        predicate = all_of([predicate, NOT_ACCESS_LOG])
    batch, size = Batch(first, first - 1, checkpoint=head and head.checkpoint), 0
    while batch.last < last and (whole or batch.last - first < _MOST_PAGES * PAGE_ENTRIES):
        room = PAGE_ENTRIES if whole else max(most_events - len(batch.events), 50)
        page_end = min(last, batch.last + min(room, PAGE_ENTRIES))
        page = await log.page(batch.last + 1, page_end)
        wanted = set(await log.matching(predicate, batch.last + 1, page_end))
        for stored in page:
            if missing := range(batch.last + 1, stored.sequence):
                batch.unsendable.setdefault("damaged", []).extend(missing)
                batch.last = missing[-1]
            view = stored.view()
            if fault := next((fault for fault in ("purged", "damaged") if fault in view), None):
                batch.unsendable.setdefault(fault, []).append(stored.sequence)
            elif stored.sequence in wanted and not _is_own_skip(view, target):
                event = Event(view, jsontext.encode(view))
                size += len(event.json)
                if batch.events and size > adapter.most_bytes and not whole:
                    return batch
                if adapter.most_event_bytes and len(event.json) > adapter.most_event_bytes:
                    batch.unsendable.setdefault("too_large", []).append(stored.sequence)
                else:
                    batch.events.append(event)
                    batch.sequences.append(stored.sequence)
            batch.last = stored.sequence
            if len(batch.events) >= most_events and not whole:
                return batch
        if not page:
            batch.unsendable.setdefault("damaged", []).extend(range(batch.last + 1, page_end + 1))
            batch.last = page_end
    return batch


def is_skip_record(view: dict[str, Any]) -> bool:
    return (view["module"], view["action"]) == (SYSTEM_MODULE, SKIP)


def _is_own_skip(view: dict[str, Any], target: Target) -> bool:
    """A record quotes the receiver's reason, which the receiver would probably refuse as well."""
    return is_skip_record(view) and bool(view["resource"]["id"] == target.id)
