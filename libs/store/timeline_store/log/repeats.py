"""Telling an event that is sent again from a different event with the same id.

The draft is compared with the stored entry itself, so nothing more is kept for it. A layer that has been erased or
purged is not compared: nothing is left from which it could be guessed.
"""

from typing import Any, NamedTuple

from timeline_chain.entries import Header
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.events import IDENTITY_FIELDS
from timeline_contracts.facts import Facts
from timeline_contracts.redaction.repeats import differing_field
from timeline_store.heavy_work import run_aside
from timeline_store.log.drafts import Draft

_PARTY_FACTS = ("actor", "resource")


class Layers(NamedTuple):
    """What an entry says. The identity and the content are their hashed bytes, or None if they are erased."""

    header: Header
    identity: bytes | None
    content: bytes | None


def layers_of(draft: Draft) -> Layers:
    return Layers(draft.hashed.header, draft.hashed.identity, draft.hashed.content)


async def difference(first: Layers, again: Draft) -> str | None:
    """Name a field in which the draft is another event than the first one, apart from the time."""
    size = 0 if again.is_record else sum(len(layer or b"") for layer in (*first[1:], *layers_of(again)[1:]))
    return await run_aside(size, _difference, first, again)


def _difference(first: Layers, again: Draft) -> str | None:
    new = layers_of(again)
    facts, new_facts = _facts(first.header), _facts(new.header)
    fits = facts == new_facts or any(alias.fits(facts) for alias in again.aliases)
    if not fits and (field := differing_field(_as_sent(facts), _as_sent(new_facts), again.redaction)):
        return f"{field} id" if field in _PARTY_FACTS else field
    if again.is_record:
        return None
    # Layers that are equal or gone are left out of both, which saves parsing them.
    if _says_the_same(first.identity, new.identity):
        first, new = first._replace(identity=None), new._replace(identity=None)
    if _says_the_same(first.content, new.content):
        first, new = first._replace(content=None), new._replace(content=None)
    return differing_field(_rest(first), _rest(new), again.redaction)


def _facts(header: Header) -> Facts:
    return Facts(header.module, header.action, header.actor_id, header.resource_id)


def _as_sent(facts: Facts) -> dict[str, Any]:
    parties = {"actor": {"id": facts.actor_id}, "resource": {"id": facts.resource_id}}
    return {"module": facts.module, "action": facts.action, **parties}


def _says_the_same(stored: bytes | None, new: bytes | None) -> bool:
    """Compare what follows the salts. An erased layer contradicts nothing."""
    return stored is None or new is None or stored.partition(b",")[2] == new.partition(b",")[2]


def _rest(layers: Layers) -> dict[str, Any]:
    """Give all else that the sender chose, in the shape of an event. Who sent it, and as what, is no part of it."""
    header, identity, content = layers.header, _members(layers.identity), _members(layers.content)
    return {
        "outcome": header.outcome,
        "severity": header.severity,
        "tags": sorted(header.tags or (), key=str),
        "correlationId": header.correlation_id,
        "parentEventId": header.parent_event_id,
        "actor": {"type": header.actor_type} | {name: identity.get(name) for name in IDENTITY_FIELDS},
        "resource": {"type": header.resource_type, "name": content.get("resourceName")},
        "description": content.get("description"),
        "details": content.get("details") or {},
        "diff": content.get("diff") or {},
    }


def _members(layer: bytes | None) -> dict[str, Any]:
    """Parse a layer. One that was damaged in the database says nothing: it is for verification to name it."""
    try:
        members = jsontext.parse(layer) if layer else {}
    except Refusal:
        return {}
    return members if isinstance(members, dict) else {}
