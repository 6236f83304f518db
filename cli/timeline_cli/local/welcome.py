"""What `timeline up` prints when it is ready."""

import json
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from timeline_cli.demo.tenant import DEMO_TENANT
from timeline_cli.local_state import given_environment
from timeline_cli.tokens import DEFAULT_HOURS, sign_token
from timeline_contracts import scopes
from timeline_contracts.access import ROLES

_EVENT = {"module": "policy", "action": "update", "actor": {"id": "ada"}, "description": "My first event"}
_CONSOLE_SCOPES = sorted(ROLES["admin"] | {scopes.WRITE})


def welcome(environment: Mapping[str, str]) -> str:
    """Write the welcome text. Each command in it can be pasted into another terminal as it stands."""
    url, can_sign = environment["TIMELINE_URL"], "TIMELINE_JWT_SECRET" in environment

    def curl(path: str, scope: str) -> str:
        token = sign_token(environment, DEMO_TENANT, [scope]) if can_sign else "$TOKEN"
        return f"  curl '{url}/api/v1/audit/{path}' -H \"Authorization: Bearer {token}\""

    # A browser keeps the fragment to itself, so the token reaches no log.
    signed_in = f"#token={sign_token(environment, DEMO_TENANT, _CONSOLE_SCOPES)}" if can_sign else ""
    tokens = (
        f"These tokens are for the tenant {DEMO_TENANT} and last {DEFAULT_HOURS} hours. For another:\n"
        f"  {_timeline(environment)} token --tenant {DEMO_TENANT} --scope {scopes.READ}"
        if can_sign
        else f"Set TOKEN to a token from {environment['TIMELINE_JWT_ISSUER']}."
    )
    return f"""
Timeline is running at {url}
Its data is in {environment["TIMELINE_DATA_DIR"]}

Open the console:
{url}/console/{signed_in}

Write an event:
{curl("ingest", scopes.INGEST)} --data '{json.dumps(_EVENT)}' -H 'Content-Type: application/json'

Read the newest:
{curl("events?limit=3", scopes.READ)}

{tokens}

Ctrl-C stops everything."""


def _timeline(environment: Mapping[str, str]) -> str:
    program = shutil.which("timeline", path=Path(sys.executable).parent) or "timeline"
    folder = f"TIMELINE_DATA_DIR={shlex.quote(environment['TIMELINE_DATA_DIR'])} "
    return (folder if "TIMELINE_DATA_DIR" in given_environment() else "") + shlex.quote(program)
