"""Issuing viewer tokens."""

from datetime import UTC, datetime, timedelta

from timeline_chain.keys import Keyring
from timeline_contracts.access import ROLES, ViewerToken, ViewerTokenRequest
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import DELEGATE, TO_DELEGATE
from timeline_contracts.times import now
from timeline_runtime.auth.viewer_tokens import Viewer, visible_through
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_search.filters import NOT_SYSTEM, Query, query_of
from timeline_search.tree import conjuncts

routes = Routes("/api/v1/audit/viewer-tokens")


def _refuse_unfit(granted: Query) -> None:
    if NOT_SYSTEM not in conjuncts(granted.predicate):
        raise Refusal(400, "invalid_field", "filter: a viewer cannot read system records or the access log.")
    for parsed in granted.terms:
        # A template with an empty id gives `customer=`. As a word, that matches the events of every customer.
        if not parsed.term.name and parsed.written.endswith(("=", ":")):
            raise Refusal(400, "invalid_field", f"filter: the term {quoted(parsed.written)} has no value.")


@routes.add("POST", "", TO_DELEGATE, {201: ViewerToken})
async def create_viewer_token(
    call: Call, keyring: Keyring, settings: Settings, body: ViewerTokenRequest
) -> ViewerToken:
    """Make a token that reads, proves and exports only the events that a filter matches.

    It is stored nowhere. It ends early if the API key or the role that made it does.
    """
    _refuse_unfit(query_of(body.filter, settings, exact=True))
    visible_through(body.filter, settings)
    maker, expires_at = call.caller, now() + timedelta(seconds=body.expires_in_seconds)
    if maker.key_id and maker.expires < expires_at.timestamp():
        expires_at = datetime.fromtimestamp(maker.expires, UTC)
    viewer = Viewer(
        tenant=call.tenant,
        subject=body.subject,
        filter=body.filter,
        export=body.export,
        expires_at=expires_at,
        key_id=maker.key_id,
        member_id=next((grant.member_id for grant in maker.grants if DELEGATE in ROLES[grant.role]), None),
    )
    return ViewerToken(token=viewer.token(keyring), expires_at=expires_at)
