"""An event made ready for the append, before any transaction is open."""

from collections.abc import Mapping
from typing import Any

import msgspec

from timeline_chain.entries import Entry, Hashed, Header, hash_event, id_digest
from timeline_contracts.events import Event
from timeline_contracts.facts import Alias
from timeline_contracts.redaction.events import DEFAULT, Redaction
from timeline_contracts.times import format_time
from timeline_search.terms import search_text
from timeline_store.log.entries import members


class Draft(msgspec.Struct, gc=False):
    hashed: Hashed
    classification: str
    timestamp: str
    time_stated: bool
    search_text: str
    aliases: tuple[Alias, ...] = ()
    """Other facts with which a stored event of the same id is this one, and no conflict."""
    is_record: bool = False
    """It was made from another system's record, so a repeat need agree only in its facts and its time."""
    redaction: Redaction = DEFAULT
    """The redaction that was applied to it, which the comparison with a stored event of the same id allows for."""
    former_digest: bytes | None = None
    """The digest of the id under which a release may have stored it."""

    @property
    def size(self) -> int:
        """Estimate the memory that it takes while it waits. Its header and its objects take about a kilobyte."""
        return len(self.hashed.identity) + len(self.hashed.content) + len(self.search_text) + 1024


def entry_search_text(header: Header, identity: Mapping[str, Any], content: Mapping[str, Any]) -> str:
    """Return the text in which an entry is searched. A layer that is gone is passed as empty."""
    values = [
        *(header.id, header.module, header.action, header.severity, header.outcome, header.actor_id),
        *(header.actor_type, header.resource_type, header.resource_id, header.correlation_id, header.parent_event_id),
        *(header.tags or ()),
    ]
    return search_text(values, identity, content)


def due_search_text(entry: Entry, header: Header) -> str:
    """Return the search text that an entry should have. Forged layers that cannot be parsed give no terms."""
    try:
        return entry_search_text(header, members(entry.identity), members(entry.content))
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError):
        return entry_search_text(header, {}, {})


def draft(event: Event, submitted_by: str | None, provenance: dict[str, str | int] | None = None) -> Draft:
    return hashed_draft(event, hash_event(event, submitted_by, provenance), ())


def hashed_draft(
    event: Event, hashed: Hashed, aliases: tuple[Alias, ...], is_record: bool = False, redaction: Redaction = DEFAULT
) -> Draft:
    text = entry_search_text(hashed.header, event.identity, event.content)
    time = format_time(event.timestamp)
    former = id_digest(event.former_id) if event.former_id else None
    return Draft(hashed, event.classification, time, event.time_stated, text, aliases, is_record, redaction, former)
