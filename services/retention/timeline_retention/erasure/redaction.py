"""Redaction of a message that is not stored yet. It stays the same event, so no acknowledged event is lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from timeline_contracts import jsontext, names
from timeline_contracts.batches import as_sent, is_array, split_batch
from timeline_contracts.errors import Refusal
from timeline_contracts.governance import Reason
from timeline_contracts.limits import Limits
from timeline_contracts.names import REDACTED, field_key
from timeline_retention.erasure.excerpts import excerpt
from timeline_retention.erasure.marks import Marks
from timeline_retention.erasure.person import Person
from timeline_store.governance.messages import texts_of

Shape = Literal["audit", "causal", "record"]
"""What a message holds: audit events, timeline events or dispositions, or another system's records."""

_IDENTITY = {"name": "name", "email": "email", "ipaddress": "ipAddress", "useragent": "userAgent"}
# What becomes a header stays, as it does in the log. Names are spelled as `field_key` folds them.
_HEADER = {"id", "type", "module", "action", "timestamp", "correlationid", "parenteventid", "tags", "eventid"}
_TIMELINE_HEADER = {
    *("eventid", "id", "idempotencykey", "correlationid", "service", "kind", "thlc", "tswall", "tenantid"),
    *("eventtype", "source", "occurredat", "specversion", "type", "time", "epoch", "sequence"),
}
_DISPOSITION_HEADER = {"finding_id", "tenant_id", "disposition"}
_CHOICES = {
    "severity": set(names.SEVERITY_SYNONYMS),
    "outcome": set(names.OUTCOME_SYNONYMS),
    "dataclassification": set(names.CLASSIFICATIONS),
}
_TIMELINE_CONTENT = {"payload", "attributes", "data"}


def redacted(value: Any, marks: Marks, but: str | None = None) -> Any:
    """Replace each key and each plain value that has one of the marks, unless the value is `but`."""
    if isinstance(value, dict):
        return {REDACTED if marks.in_json(key) else key: redacted(item, marks, but) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, marks, but) for item in value]
    return REDACTED if value != but and marks.in_json(value) else value


def _by_key(value: Any) -> dict[str, Any]:
    """Give an event's fields by their folded names. An actor or a resource may be given as just its id."""
    return {field_key(key): item for key, item in value.items()} if isinstance(value, dict) else {"id": value}


@dataclass(frozen=True)
class Redactor:
    """A redactor takes one person out of one tenant's messages, and learns their identity from those of their own."""

    person: Person
    tenant: str
    limits: Limits
    include_about: bool = False
    entire: bool = False
    """Whether the fields that become an audit event's header are redacted too."""

    def body(self, body: bytes, shape: Shape = "audit") -> bytes:
        """Redact a message. What cannot be read goes whole if it names the person.

        The events beside it keep their places, and so their ids.
        """
        sent = self._items(body)
        cleaned = [self._item(item, shape) for item in sent]
        if not any(cleaned):
            return REDACTED.encode() if self._may_name(body) else body
        pairs = list(zip(sent, cleaned, strict=True))
        blank = self._may_name(b"\n".join(item for item, clean in pairs if clean is None))
        items = [clean or (jsontext.encode(REDACTED) if blank else item) for item, clean in pairs]
        if items == sent:
            return body
        return b"[%b]" % b",".join(items) if is_array(body) else b"\n".join(items)

    def traces(self, body: bytes) -> Iterator[Reason]:
        """Yield a reason for each thing of the person's that a redacted message may still hold."""
        for item in self._items(body) or [body]:
            try:
                event = jsontext.well_formed(jsontext.parse(item))
                fields = _by_key(event)
                values = [value for key, value in fields.items() if not self._is_fixed(key, value)]
                reason = self.person.trace_in(values, "header") or self._subject(fields)
            except (Refusal, RecursionError):
                reason = self.person.trace_in(texts_of(item), "header")
            if reason:
                yield reason

    def excerpts(self, body: bytes) -> Iterator[Any]:
        """Yield what belongs in the person's access report: their own events whole, and parts of others'."""
        for item in self._items(body) or [body]:
            try:
                event = jsontext.well_formed(jsontext.parse(item))
                is_own = str(_by_key(_by_key(event).get("actor")).get("id")) == self.person.actor_id
                part = event if is_own else excerpt(event, self.person)
            except (Refusal, RecursionError):
                whole, *strings = texts_of(item)
                part = excerpt(strings, self.person) or excerpt(whole.splitlines(), self.person)
            if part is not None:
                yield part

    def _items(self, body: bytes) -> list[bytes]:
        try:
            return as_sent(body, split_batch(body, self.limits))
        except Refusal:
            return []

    def _item(self, sent: bytes, shape: Shape) -> bytes | None:
        """Redact one event of a message. Returns None if it cannot be read."""
        try:
            event = jsontext.well_formed(jsontext.parse(sent))
            if not isinstance(event, dict):
                clean = redacted(event, self.person.telling)
            elif shape == "record":
                clean = self._record(event)
            else:
                clean = self._timeline_event(event) if shape == "causal" else self._audit_event(event)
            if self.entire and shape != "causal" and isinstance(clean, dict):
                clean = self._without_header(clean)
            return sent if clean == event else jsontext.encode(clean)
        except (Refusal, RecursionError):
            return None

    def _without_header(self, event: dict[str, Any]) -> dict[str, Any]:
        """Redact what is left. An id is dropped instead, so that the event gets a new one that no other has."""
        person = self.person
        clean = {
            key: value if self._is_fixed(key, value) else redacted(value, person.telling)
            for key, value in event.items()
        }
        if not person.id_is_opaque:
            clean |= {key: redacted(value, person.id) for key, value in clean.items() if field_key(key) == "actor"}
        return {key: value for key, value in clean.items() if (field_key(key), value) != ("id", REDACTED)}

    def _may_name(self, unreadable: bytes) -> bool:
        texts, person = texts_of(unreadable), self.person
        return person.telling.in_json(texts) or (person.id.in_json(texts) and person.own.in_json(texts))

    def _is_fixed(self, key: str, value: Any) -> bool:
        """Say whether a field has one of the few values that it can have. Such a value is nobody's personal data."""
        if field_key(key) == "tenantid":
            return str(value) == self.tenant
        return isinstance(value, str) and value.strip().lower() in _CHOICES.get(field_key(key), ())

    def _content(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Give the fields, by their folded names, that would become an event's content."""
        header = _HEADER | _TIMELINE_HEADER | _CHOICES.keys() | {"actor", "resource"}
        return {key: value for key, value in fields.items() if key not in header and value is not None}

    def _subject(self, fields: dict[str, Any]) -> Reason | None:
        resource, content = _by_key(fields.get("resource")), self._content(fields)
        if not (content or resource.keys() - _HEADER):
            return None
        return self.person.as_subject(resource.get("type"), resource.get("id"), content)

    def _without_content(self, event: dict[str, Any]) -> dict[str, Any]:
        content = self._content(_by_key(event))
        bare = {key: value for key, value in event.items() if field_key(key) not in content}
        for key, value in bare.items():
            if field_key(key) == "resource" and isinstance(value, dict):
                bare[key] = {name: item for name, item in value.items() if field_key(name) in _HEADER}
        return bare

    def _record(self, record: dict[str, Any]) -> dict[str, Any]:
        """Redact another system's record. Any of its fields may be the actor, so it is their own if it has their id."""
        person = self.person
        marks = person.own if person.id.in_json(record) else person.telling
        return {key: redacted(value, marks, but=person.actor_id) for key, value in record.items()}

    def _audit_event(self, event: dict[str, Any]) -> dict[str, Any]:
        fields = _by_key(event)
        actor = _by_key(fields.get("actor"))
        marks = self.person.telling
        if is_own := str(actor.get("id")) == self.person.actor_id:
            self.person.learn(
                {name: actor[key] for key, name in _IDENTITY.items() if actor.get(key) != REDACTED and key in actor}
            )
            marks = self.person.own
        if self.include_about and self._subject(fields) == "about":
            event = self._without_content(event)
        clean = {}
        for key, value in event.items():
            name = field_key(key)
            if name in ("actor", "resource") and isinstance(value, dict):
                clean[key] = {
                    part: item if field_key(part) in _HEADER else redacted(item, marks) for part, item in value.items()
                }
            elif name in _HEADER or self._is_fixed(key, value) or (name == "actor" and is_own):
                clean[key] = value
            else:
                clean[key] = redacted(value, marks)
        return clean

    def _timeline_event(self, event: dict[str, Any]) -> dict[str, Any]:
        """Redact a timeline event or a disposition. As in the timeline itself, the person's own loses all content."""
        fields, marks = _by_key(event), self.person.telling
        clean = {
            key: value
            for key, value in event.items()
            if field_key(key) in _TIMELINE_HEADER or self._is_fixed(key, value)
        }
        payload = event.get("payload")
        if "epoch" in fields and isinstance(payload, dict):
            clean["payload"] = {key: value for key, value in payload.items() if key in _DISPOSITION_HEADER}
        if str(_by_key(fields.get("actor")).get("id")) == self.person.actor_id:
            return clean | {"actor": redacted(self.person.actor_id, marks)}
        if self.include_about and self._subject(fields) == "about":
            return clean | {key: redacted(value, marks) for key, value in event.items() if field_key(key) == "actor"}
        for key, value in event.items():
            if key not in clean:
                clean |= (
                    {key: redacted(value, marks)}
                    if field_key(key) in _TIMELINE_CONTENT
                    else redacted({key: value}, marks)
                )
            elif key == "payload":
                clean[key] |= redacted({name: item for name, item in value.items() if name not in clean[key]}, marks)
        return clean
