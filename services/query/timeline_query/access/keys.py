"""API keys, for producers and scripts."""

from datetime import UTC, datetime, timedelta

from aiohttp import web

from timeline_chain.keys import Keyring
from timeline_contracts import scopes
from timeline_contracts.access import ApiKey, KeyRequest, NewKey
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_contracts.times import format_time, now
from timeline_query.access.rights import refuse_if_rights_changed
from timeline_query.cursors import make_cursor
from timeline_query.parameters import Paging
from timeline_runtime.auth.caller import Caller
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.writing.writer import Writer
from timeline_store.access import keys
from timeline_store.access.keys import KEYS
from timeline_store.access.members import subject_label
from timeline_store.access.people import Marks
from timeline_store.access.roster import with_present_scopes
from timeline_store.database import Database
from timeline_store.eventing.temporal import Listing
from timeline_store.log.append import LockedLog

routes = Routes("/api/v1/audit/api-keys")

_USUAL_LIFE = timedelta(days=365)


def _refuse_more_than_maker(maker: Caller, wanted: list[str]) -> None:
    """An admin may always let a key append, because no role does that."""
    allowed = (maker.scopes | {scopes.INGEST}) - {scopes.OPERATOR}
    if beyond := sorted(set(wanted) - allowed):
        detail = f"You cannot give a key {', '.join(beyond)}: it has at most your own scopes in this tenant."
        raise Refusal(403, "scope_required", detail, accepted=sorted(allowed.intersection(scopes.ALL)))


def _expiry(maker: Caller, wanted: datetime | None) -> datetime:
    """A key that another key makes does not outlast that one."""
    latest = datetime.fromtimestamp(maker.expires - 1, UTC) if maker.key_id else None
    if wanted is None:
        return min(filter(None, (latest, now() + _USUAL_LIFE)))
    if wanted <= now():
        raise Refusal(400, "invalid_field", "expiresAt is in the past.")
    if latest and wanted.timestamp() > maker.expires:
        raise Refusal(400, "invalid_field", f"expiresAt is after {format_time(latest)}, when your own key expires.")
    return wanted


async def _marks_of(log: LockedLog, keyring: Keyring, maker: Caller) -> list[str]:
    """Return the marks of the person whose removal or demotion is to reach a key of this maker."""
    if maker.key_id and (parent := await KEYS.get(log.conn, log.tenant, maker.key_id)):
        return parent.maker_labels
    labels = maker.person.own_labels if maker.person else [subject_label(maker.subject)] if maker.subject else []
    return Marks(keyring, log.tenant).of_person(labels, maker.grants)


@routes.add("POST", "", TO_ADMINISTER, {201: NewKey})
async def create_key(call: Call, writer: Writer, keyring: Keyring, body: KeyRequest) -> NewKey:
    """Make a key. This answer is the only one that has it.

    A key has no scope that its maker lacks, except `audit:ingest`, and never `timeline:operator`.
    """
    maker = call.caller
    _refuse_more_than_maker(maker, body.scopes)
    expires_at = _expiry(maker, body.expires_at)
    async with writer.locked(call.tenant) as log:
        await refuse_if_rights_changed(log, keyring, maker)
        marks = await _marks_of(log, keyring, maker)
        key, token = await keys.issue_key(log, keyring, body.name, body.scopes, expires_at, maker.subject, marks)
        [shown] = await keys.as_shown(log.conn, log.tenant, [key])
    return NewKey(**dict(shown), key=token)


@routes.add("GET", "", TO_ADMINISTER, {200: Page[ApiKey]})
async def list_keys(call: Call, db: Database, keyring: Keyring, query: Paging) -> Page[ApiKey]:
    """The tenant's keys, newest first, with those that are revoked or have expired."""
    async with db.reading() as conn:
        found, has_more = await KEYS.page(conn, call.tenant, Listing(query.limit, after=query.after))
        items = await keys.as_shown(conn, call.tenant, await with_present_scopes(conn, keyring, call.tenant, found))
    cursor = make_cursor(found[-1].created_at, found[-1].id) if has_more else None
    return Page[ApiKey](items=items, cursor=cursor, has_more=has_more)


@routes.add("DELETE", "/{id}", TO_ADMINISTER, {204: None})
async def revoke_key(
    call: Call, writer: Writer, keyring: Keyring, credentials: Credentials, restores: Restores, id: str
) -> web.Response:
    """Revoke a key, and with it the viewer tokens that it made. Every replica refuses them within five seconds.

    The keys that were made with it keep only `audit:ingest`.
    """
    async with writer.locked(call.tenant) as log:
        if (key := await KEYS.get(log.conn, call.tenant, id)) is None:
            raise Refusal(404, "key_not_found", f"There is no API key {quoted(keys.id_of(id))}.")
        if key.revoked_at is None:
            await keys.revoke_key(log, keyring, key, call.caller.subject)
    credentials.forget()
    await restores.keep(call.tenant)
    return web.Response(status=204)
