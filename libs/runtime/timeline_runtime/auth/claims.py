"""What a token's claims say about a person, in the ways that identity providers say it."""

from collections.abc import Mapping
from typing import Any

from timeline_contracts import jsontext
from timeline_contracts.names import header_value
from timeline_runtime.settings import Settings
from timeline_store.access.sessions import Person


def texts(claims: Mapping[str, Any], name: str) -> list[str]:
    """Return a claim's values, of which it may have one or a list.

    A name with dots is a path into nested objects, unless a claim has that very name.
    """
    value: Any = claims.get(name)
    if value is None:
        value = claims
        for key in name.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
    values = value if isinstance(value, list) else [value]
    return [jsontext.well_formed(text) for text in values if text and isinstance(text, str)]


def person_of(claims: Mapping[str, Any], settings: Settings) -> Person | None:
    """Describe the person whom the claims are about, unless they name nobody."""
    subject, email, name = (next(iter(texts(claims, name)), None) for name in ("sub", "email", "name"))
    if subject is None:
        return None
    # Entra ID has no `email_verified`, and sends `xms_edov` if it is asked to. That may be "1", and others send "true".
    verdict = claims.get("email_verified", claims.get("xms_edov"))
    is_verified = isinstance(verdict, bool | int | str) and str(verdict).lower() in ("true", "1")
    return Person(
        subject=header_value(subject, settings.max_field_bytes),
        email=email if is_verified else None,
        name=name,
        groups=tuple(sorted({group for claim in settings.group_claims for group in texts(claims, claim)})),
        subject_is_unverified=verdict is not None and not is_verified and subject.lower() == (email or "").lower(),
    )
