"""Who may do what in a tenant: members and their roles, API keys, viewer tokens, sessions and the access log."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from timeline_contracts import scopes
from timeline_contracts.filters import EventFilter
from timeline_contracts.wire import WITHOUT_CONTROLS, Editable, EndTime, Time, Wire

Role = Literal["viewer", "analyst", "auditor", "admin"]

ROLES: dict[Role, frozenset[str]] = {
    "viewer": frozenset({scopes.READ}),
    "analyst": frozenset({scopes.READ, scopes.TRIAGE}),
    "auditor": frozenset({scopes.READ, scopes.EXPORT, scopes.ACCESS_LOG}),
    "admin": frozenset({scopes.READ, scopes.TRIAGE, scopes.EXPORT, scopes.ACCESS_LOG, scopes.DELEGATE, scopes.ADMIN}),
}

# Each credential that Timeline issues says what it is, to people and to scanners for leaked secrets.
KEY_PREFIX, VIEWER_PREFIX, SESSION_PREFIX = "tlk_", "tlv_", "tls_"

KEY_SUBJECT = "key:"
"""With a key's id, this is the subject of whoever calls with that key."""

DestinationsChoice = Literal["adopt", "pause"]
"""What becomes of the destinations of somebody who is removed or demoted."""

MAX_VIEWER_SECONDS = 86_400

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256, pattern=WITHOUT_CONTROLS)]


def challenge_of(secret: str) -> str:
    """Return what stands for a secret wherever the secret itself must not be. Each has 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


class MemberRequest(Wire):
    """A role for one person, or for everybody in one of the identity provider's groups."""

    subject: Name | None = None
    """The provider's id of the person (`sub`), or an e-mail address that it has verified."""
    group: Name | None = None
    """A value of a claim in TIMELINE_GROUP_CLAIMS."""
    role: Role

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.subject is None) == (self.group is None):
            raise ValueError("give either subject or group")
        return self


class Member(MemberRequest, Editable):
    id: str
    created_at: Time
    created_by: str | None = None


class RoleChange(Wire):
    role: Role
    subject: Name | None = None
    """If given, this and `group` must be as they are."""
    group: Name | None = None


class KeyRequest(Wire):
    name: Name
    scopes: list[str] = Field(min_length=1)
    expires_at: EndTime | None = None
    """By default in a year. A bare date includes that whole day, in UTC."""

    @field_validator("scopes")
    @classmethod
    def _known(cls, wanted: list[str]) -> list[str]:
        if not set(wanted) <= set(scopes.ALL):
            raise ValueError(f"each must be one of {', '.join(scopes.ALL)}")
        return sorted(set(wanted))


class ApiKey(Wire):
    id: str
    """The key is `tlk_`, this, an underscore and its secret. Its events are submitted by `key:` and this."""
    name: str
    scopes: list[str]
    created_at: Time
    created_by: str | None = None
    expires_at: Time
    revoked_at: Time | None = None
    last_used_at: Time | None = None
    """To within a minute."""


class NewKey(ApiKey):
    key: str
    """The bearer token. No other answer has it."""


class RemovedMember(Wire):
    keys: list[ApiKey]
    """The member's keys that are neither revoked nor expired, with the scopes that are left to them."""


class Named(Wire):
    id: str
    """A person's subject, or `key:` or `source:` and the id of one."""
    kind: Literal["person", "key", "source"]
    name: str
    email: str | None = None
    """The address by which a member names the person, if one does."""


class ViewerTokenRequest(Wire):
    subject: Name
    """Who is looking, as the access log will name them."""
    filter: EventFilter
    """The filters of `/events`, or just a search as text."""
    expires_in_seconds: int = Field(900, ge=1, le=MAX_VIEWER_SECONDS)
    export: bool = True
    """Whether the viewer may export what they see."""

    @field_validator("filter", mode="before")
    @classmethod
    def _search_alone(cls, given: Any) -> Any:
        return {"search": given} if isinstance(given, str) else given

    @field_validator("filter")
    @classmethod
    def _limits_something(cls, wanted: EventFilter) -> EventFilter:
        if not wanted.model_dump(exclude_none=True):
            raise ValueError("an empty one would show the viewer every event")
        return wanted


class ViewerToken(Wire):
    token: str
    expires_at: Time


class AccessLogRequest(Wire):
    enabled: bool


class AccessLog(AccessLogRequest, Editable):
    """Whether the tenant's reads are recorded, as events of the module `timeline.access`."""


class Identity(Wire):
    subject: str | None
    tenant_id: str
    scopes: list[str]
    roles: list[Role] = Field([], exclude_if=lambda roles: not roles)
    """For a person: the roles that give those scopes."""
    filter: dict[str, Any] | None = Field(None, exclude_if=lambda filter: filter is None)
    """For a viewer token: what it reads."""


class Membership(Wire):
    tenant_id: str
    roles: list[Role]


class SignedIn(Wire):
    subject: str
    name: str | None
    email: str | None
    """Only one that the provider has verified."""
    groups: list[str]
    expires_at: Time
    tenants: list[Membership]


class SessionState(Wire):
    can_sign_in: bool
    """Whether this installation has an identity provider for people to sign in with."""
    has_gateway: bool = False
    """Whether a gateway may vouch for a caller who has no token, so that it is worth trying without one."""
    contact: str | None
    """Whom to ask for a role (TIMELINE_ACCESS_CONTACT)."""
    person: SignedIn | None
