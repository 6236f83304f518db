"""Bearer tokens for services that check them against TIMELINE_JWT_SECRET."""

import re
import time
from collections.abc import Mapping, Sequence

import click

from timeline_contracts.names import TENANT

DEFAULT_HOURS = 24
DEFAULT_SUBJECT = "timeline-cli"


def check_tenant(tenant: str) -> None:
    if not TENANT.fullmatch(tenant):
        raise click.ClickException(f"{tenant!r} is not a tenant id: use 1 to 64 letters, digits, `_` or `-`.")


def sign_token(
    environment: Mapping[str, str],
    tenant: str | None,
    scopes: Sequence[str],
    subject: str = DEFAULT_SUBJECT,
    hours: int = DEFAULT_HOURS,
) -> str:
    """Sign a token that services with these TIMELINE_* variables accept."""
    import jwt  # Slow to load, and a client that brings its own token never needs it.

    secret, issuer = environment.get("TIMELINE_JWT_SECRET", ""), environment.get("TIMELINE_JWT_ISSUER")
    if len(secret) < 32 or not issuer:
        raise click.ClickException(
            "Signing a token needs TIMELINE_JWT_ISSUER and a TIMELINE_JWT_SECRET of 32 characters or more. "
            "Otherwise get one from your issuer."
        )
    now = int(time.time())
    claims = {
        "iss": issuer,
        "aud": environment.get("TIMELINE_JWT_AUDIENCE", "timeline"),
        "sub": subject,
        "exp": now + hours * 3600,
        "scope": " ".join(scopes),
    }
    if tenant is not None:
        check_tenant(tenant)
        names = re.findall(r"[^,\s]+", environment.get("TIMELINE_TENANT_CLAIMS", ""))
        claims[names[0] if names else "tenant"] = tenant
    return jwt.encode(claims, secret, "HS256")
