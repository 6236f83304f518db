"""The caller of a request, whichever kind of credential they came with."""

from typing import NamedTuple

from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter
from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.access.members import Grant
from timeline_store.access.sessions import Person


class Caller(NamedTuple):
    subject: str | None
    tenant: str | None
    scopes: frozenset[str]
    expires: float
    visible: Predicate = EVERYTHING
    """The events that the credential reads. If that is not all, only the routes for limited callers serve it."""
    viewer_filter: EventFilter | None = None
    """The filter of a viewer token, which `visible` is made from."""
    person: Person | None = None
    """Set if the scopes come from a person's roles, and not from the credential itself."""
    grants: tuple[Grant, ...] = ()
    """That person's roles in this tenant."""
    key_id: str | None = None

    @property
    def is_revocable(self) -> bool:
        """Whether the credential can lose its rights before it expires."""
        return bool(self.person or self.key_id or self.viewer_filter)


def unauthenticated(detail: str) -> Refusal:
    return Refusal(401, "unauthenticated", detail)
