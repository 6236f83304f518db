"""Where no restore happened, the guard against restores needs no broker and signs nobody out."""

import asyncio

import pytest

from faults.replication import add_standby, promote
from tests.support import servers
from tests.support.access import created, holding, new_key, refusal
from tests.support.pgbouncer import pgbouncer
from tests.support.stack import eventually, run_stack
from timeline_cli.local.ports import free_port
from timeline_cli.local.postgres import Postgres
from timeline_contracts.scopes import INGEST, READ
from timeline_contracts.times import now
from timeline_runtime.restoring.restores import _Continuity
from timeline_store.access import sessions
from timeline_store.access.comparison import Comparison

SERVICES = ["ingest", "query"]
SIGNING_IN = {"oidc_client_id": "console", "public_url": "https://audit.example"}


async def appends(api):
    async def is_taken():
        return (await api.call("POST", "ingest", json={"module": "policy", "action": "update"})).status == 202

    await eventually(is_taken)


async def reads(api):
    async def is_answered():
        return (await api.call("GET", "events")).status == 200

    await eventually(is_answered)


@pytest.mark.slow
async def test_a_restart_and_a_failover_behind_pgbouncer_need_no_broker_and_end_no_session(environment):
    no_broker = SIGNING_IN | {"nats_url": f"nats://127.0.0.1:{free_port()}"}
    with servers.private(Postgres) as primary:
        standby = await asyncio.to_thread(add_standby, primary, primary.folder.with_name("standby"))
        try:
            async with run_stack(environment, SERVICES, database_url=primary.url, **SIGNING_IN) as stack:
                key = (await new_key(stack.api(), READ, INGEST))["key"]
                await created(stack.api(), "members", subject="ann", role="viewer")
                session = sessions.Session(sessions.Person("ann"), now().replace(year=2999))
                ann = await sessions.open_browser_session(stack.sql, stack.ctx.keyring, session)
                await reads(holding(stack, ann))
            async with run_stack(environment, ["query"], database_url=standby.url, **no_broker) as stack:
                await reads(holding(stack, key))

            async with (
                pgbouncer(primary.url, server_login_retry=1) as url,
                run_stack(environment, SERVICES, database_url=url, sweep_seconds=3600, **no_broker) as stack,
            ):
                await asyncio.to_thread(primary.stop)
                await asyncio.to_thread(primary.start)
                await appends(holding(stack, key))
                await reads(holding(stack, ann))
                await stack.ctx.restores.sweep()

                await asyncio.to_thread(primary.stop)
                await asyncio.to_thread(standby.stop)
                standby.port = primary.port
                await asyncio.to_thread(standby.start)
                promote(standby)
                await eventually(lambda: is_promoted(standby))
                await asyncio.to_thread(standby.stop)  # Its last checkpoint is then of the new timeline.
                await asyncio.to_thread(standby.start)
                # A process that did not see the change cannot tell it from a recovery to an earlier time.
                async with run_stack(environment, SERVICES, database_url=standby.url, **no_broker) as fresh:
                    await appends(holding(fresh, key))
                    assert await refusal(holding(fresh, key), "GET", "events") == (503, "restore_pending")
                    await appends(holding(stack, key))
                    await reads(holding(stack, ann))
                    await reads(holding(fresh, ann))
        finally:
            standby.stop()


async def is_promoted(server):
    return not (server.folder / "data/standby.signal").exists()


@pytest.mark.parametrize(
    ("looks", "is_restored"),
    [
        ([(False, 10), (True, 10)], False),
        ([(False, 10), (True, 9)], True),
        ([(False, 10), (True, 9), (True, 11)], True),
        ([(False, 10), (False, 9), (True, 11)], True),
        ([(True, 10), (True, 11)], True),
    ],
)
def test_only_a_database_that_was_seen_never_to_go_back_has_merely_failed_over(looks, is_restored):
    continuity = _Continuity()
    answers = [continuity.is_restored(Comparison(moved, None, [], [], "era", False, count)) for moved, count in looks]
    assert answers[-1] == is_restored
