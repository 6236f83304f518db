"""Viewer tokens, which read only the events that a filter matches. Each carries all that it grants, under a seal."""

import base64
from typing import Self

from timeline_chain.keys import Keyring
from timeline_contracts import scopes
from timeline_contracts.access import VIEWER_PREFIX
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.filters import EventFilter
from timeline_contracts.limits import Limits
from timeline_contracts.wire import Time, Wire
from timeline_runtime.auth.caller import Caller, unauthenticated
from timeline_search.fields import ANYWHERE
from timeline_search.filters import NOT_SYSTEM, query_of
from timeline_search.parser import ParsedTerm
from timeline_search.tree import Predicate, Words, all_of, conjuncts, leaves
from timeline_store.access.seals import is_sealed, seal

_MAX_LENGTH = 7000  # Proxies commonly allow a header 8 KiB.


def visible_through(viewer_filter: EventFilter, limits: Limits) -> Predicate:
    """Return the events that a viewer's filter grants. Timeline's own are never among them, even if it names them.

    A filter that grants events by their words is refused, because anybody who gets a word logged could be among them.
    """
    granted = query_of(viewer_filter, limits, exact=True)
    for parsed in granted.terms:
        if _grants_by_words(parsed):
            detail = (
                f"filter: the term {quoted(parsed.written)} looks for words, which other people's events may have too."
                ' Give a field and its whole value, such as tag="customer:acme".'
            )
            raise Refusal(400, "invalid_field", detail)
    visible = granted.predicate
    return visible if NOT_SYSTEM in conjuncts(visible) else all_of([visible, NOT_SYSTEM])


def _grants_by_words(parsed: ParsedTerm) -> bool:
    return any(
        not negated and (isinstance(leaf, Words) or leaf.field == ANYWHERE)
        for leaf, negated in leaves(parsed.predicate, parsed.negated)
    )


class Viewer(Wire):
    """What a viewer token says."""

    tenant: str
    subject: str
    filter: EventFilter
    export: bool
    expires_at: Time
    key_id: str | None = None
    """The API key that made the token, which stops working when that key does."""
    member_id: str | None = None
    """The member whose role allowed making the token, if no API key made it."""

    def token(self, keyring: Keyring) -> str:
        text = base64.urlsafe_b64encode(self.model_dump_json(exclude_none=True).encode()).decode().rstrip("=")
        if len(text) > _MAX_LENGTH:
            detail = f"The filter makes a token of {len(text):,} characters, and {_MAX_LENGTH:,} fit into a header."
            raise Refusal(400, "filter_too_long", detail)
        return f"{VIEWER_PREFIX}{text}.{seal(keyring, 'viewer', text)}"

    @classmethod
    def read(cls, keyring: Keyring, token: str) -> Self | None:
        """Return what the token says, if its seal holds. It may have expired."""
        text, _, signature = token.removeprefix(VIEWER_PREFIX).partition(".")
        if not is_sealed(keyring, signature, "viewer", text):
            return None
        return cls.model_validate_json(base64.urlsafe_b64decode(text + "=="))

    def caller(self, limits: Limits) -> Caller:
        granted = frozenset((scopes.READ, scopes.EXPORT) if self.export else (scopes.READ,))
        try:
            visible = visible_through(self.filter, limits)
        except Refusal as refusal:  # An earlier release made it, or the operator has changed a limit since.
            raise unauthenticated(f"The viewer token can no longer be used: {refusal.detail}") from None
        return Caller(self.subject, self.tenant, granted, self.expires_at.timestamp(), visible, self.filter)
