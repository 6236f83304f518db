"""What an erasure does to one verified entry: which layers go, whether it is purged, and what stays of the person."""

from dataclasses import dataclass, field
from typing import Any

from timeline_contracts.governance import Reason
from timeline_contracts.names import SYSTEM_MODULE
from timeline_retention.erasure.marks import Marks
from timeline_retention.erasure.person import values_of
from timeline_retention.erasure.search import Search
from timeline_retention.ledger import author_address
from timeline_store.governance import erasures
from timeline_store.integrity.intact import Intact
from timeline_store.log.entries import members

HEADER_FIELDS = {
    "id": "id",
    "module": "module",
    "action": "action",
    "actor.id": "actor_id",
    "actor.type": "actor_type",
    "resource.id": "resource_id",
    "resource.type": "resource_type",
    "correlationId": "correlation_id",
    "parentEventId": "parent_event_id",
    "tags": "tags",
    "submittedBy": "submitted_by",
    "provenance": "provenance",
}
"""The header's texts, by their names in an event and in a `Header`."""


@dataclass
class Verdict:
    identity: bool = False
    content: bool = False
    entire: bool = False
    """Whether the entry loses each layer, and whether it is purged."""
    is_about: bool = False
    matches: list[str] = field(default_factory=list)
    loses: list[str] = field(default_factory=list)
    stays: dict[str, Reason | None] = field(default_factory=dict)
    """Why each field that stays may be the person's, or None if it is not."""


def is_own(verified: Intact, search: Search) -> bool:
    return verified.header.actor_id == search.order.actor_id and verified.header.module != SYSTEM_MODULE


def is_request_for(verified: Intact, search: Search) -> bool:
    """Say whether this is the record of a request to erase the person or to report on them, with their id as note."""
    header = verified.header
    is_request = header.module == SYSTEM_MODULE and header.action in (erasures.KIND, erasures.REPORT_KIND)
    return is_request and members(verified.entry.identity).get("note") == search.order.actor_id


def is_their_own_request(verified: Intact, search: Search) -> bool:
    """Say whether the person asked for this very erasure. That record stays, lest an admin wipe all their traces."""
    is_of_this_job = verified.header.resource_id == search.order.job_id
    return is_of_this_job and search.verified.telling.in_json(author_address(verified))


def judge(verified: Intact, search: Search) -> Verdict:
    verdict, identity, content = Verdict(), _fields(verified.entry.identity), _fields(verified.entry.content)
    _judge_identity(verified, identity, search, verdict)
    _judge_content(verified, content, search, verdict)
    header = {
        name: value for name, attribute in HEADER_FIELDS.items() if (value := getattr(verified.header, attribute))
    }
    if not search.person.trace_in(list(header.values()), "header") and not is_own(verified, search):
        return verdict
    if search.order.entire and (named := _naming_in_header(verified, header, search)):
        loses = ["header", *map(_identity_field, identity), *content]
        return Verdict(entire=True, matches=verdict.matches + named, loses=loses)
    verdict.stays |= {name: "header" for name, value in header.items() if search.person.trace_in(value, "header")}
    return verdict


def _judge_identity(verified: Intact, identity: dict[str, Any], search: Search, verdict: Verdict) -> None:
    header, sure = verified.header, search.verified
    is_someone_elses = header.actor_id is not None and header.module != SYSTEM_MODULE
    marks = sure.certain if is_someone_elses else sure.telling
    if named := list(identity) if is_own(verified, search) else _naming(identity, marks):
        verdict.identity = True
        verdict.matches += map(_identity_field, named)
        verdict.loses += map(_identity_field, identity)
        return
    for name, value in identity.items():
        if_named: Reason = "namesake" if sure.telling.in_json(value) else "unverified"
        verdict.stays[_identity_field(name)] = search.person.trace_in(value, if_named)


def _judge_content(verified: Intact, content: dict[str, Any], search: Search, verdict: Verdict) -> None:
    header, sure, values = verified.header, search.verified, values_of(content)
    if header.module == SYSTEM_MODULE:
        verdict.stays["details"] = "header" if search.person.trace_in(values, "header") else None
    elif content:
        named = _naming(content, sure.own if is_own(verified, search) else sure.telling)
        subject = sure.as_subject(header.resource_type, header.resource_id, values)
        verdict.is_about = subject == "about"
        if named or (verdict.is_about and search.order.include_about):
            verdict.content = True
            verdict.matches += named
            verdict.loses += content
        else:
            verdict.stays["details"] = subject or search.person.trace_in(values, "unverified")


def _naming_in_header(verified: Intact, header: dict[str, Any], search: Search) -> list[str]:
    """List the header's fields that plainly name the person. Nothing can purge a system record."""
    sure, resource = search.verified, (verified.header.resource_type, verified.header.resource_id)
    if verified.header.module == SYSTEM_MODULE:
        return []
    named = _naming(header, sure.telling)
    if is_own(verified, search):
        named += [name for name, value in header.items() if sure.trace_in(value, "header")]
    if not sure.id_is_opaque and sure.as_subject(*resource, None) == "about":
        named.append("resource.id")
    return list(dict.fromkeys(named))


def _fields(layer: bytes | None) -> dict[str, Any]:
    return {name: value for name, value in members(layer).items() if name != "salt"}


def _naming(fields: dict[str, Any], marks: Marks) -> list[str]:
    return [name for name, value in fields.items() if marks.in_json(value)]


def _identity_field(name: str) -> str:
    return name if name == "note" else f"actor.{name}"
