"""Revocations, demotions and erasures outlive a restore from backup."""

import asyncio

import pytest
from yarl import URL

from tests.support.access import created, holding, new_key, person, refusal, viewer
from tests.support.governance import erase
from tests.support.receivers import KEY, LOOPBACK, receiving
from tests.support.restores import witness_head
from tests.support.stack import eventually, run_cli, run_stack
from timeline_chain.keys import Keyring, SigningKey
from timeline_cli.local.ports import free_port
from timeline_contracts import subjects
from timeline_contracts.scopes import ADMIN, DELEGATE, INGEST, READ
from timeline_contracts.times import now
from timeline_store.access import sessions
from timeline_store.access.comparison import StreamPlace, note_compared, read_comparison
from timeline_store.access.withdrawals import Withdrawal
from timeline_store.database import Database
from timeline_store.integrity.resume import resume

CLOSED = (503, "restore_pending")
SERVICES = ["ingest", "query"]
WEBHOOK = {"kind": "webhook", "sends": "events", "config": {"url": "https://receiver.example/in"}}
WEBHOOK |= {"secret": {"signingKey": "k" * 32}}


@pytest.fixture
def back_up(new_database, environment):
    """Copies the database, on which no stack may be running, and gives the environment that runs on the copy."""

    async def copy(source=environment):
        return source | {"TIMELINE_DATABASE_URL": await new_database(URL(source["TIMELINE_DATABASE_URL"]).name)}

    return copy


async def kept(broker):
    js = broker.jetstream()
    count = (await js.stream_info(subjects.WITHDRAWALS_STREAM)).state.last_seq
    return [(await js.get_msg(subjects.WITHDRAWALS_STREAM, number)).data for number in range(1, count + 1)]


async def test_a_restored_tenant_is_closed_until_what_was_taken_away_is_taken_again(environment, back_up, broker):
    async with run_stack(environment, SERVICES) as stack:
        api = stack.api()
        await api.store([{"id": "hers", "actor": {"id": "zoe", "name": "Zoe Quarles", "email": "zoe@example.org"}}])
        members = {who: await created(api, "members", subject=f"{who}@example.com", role="admin") for who in "abc"}
        leaked, good = [(await new_key(api, READ, INGEST, DELEGATE)) for _ in range(2)]
        customer = await viewer(stack, holding(stack, leaked["key"]), {"modules": ["policy"]})
        leavers = (await new_key(person(stack, "a@example.com"), ADMIN, INGEST))["key"]
        await created(person(stack, "a@example.com"), "destinations", name="hers", **WEBHOOK)
        deleted = await created(api, "destinations", name="deleted", **WEBHOOK)
        await created(api, "destinations", name="stays", **WEBHOOK)
        elsewhere = (await new_key(stack.api("globex")))["key"]
    restored = await back_up()

    async with run_stack(environment, [*SERVICES, "retention"]) as stack:
        api = stack.api()
        await api.call("DELETE", f"destinations/{deleted['id']}")
        await erase(api, "zoe")
        await api.call("PUT", "access-log", json={"enabled": True})
        await api.call("DELETE", f"members/{members['a']['id']}", params={"destinations": "pause"})
        await api.call("PUT", f"members/{members['b']['id']}", json={"role": "analyst"})
        await api.call("DELETE", f"api-keys/{leaked['id']}")
        await witness_head(stack)
    assert not any(word in text.lower() for text in await kept(broker) for word in (b"zoe", b"example"))

    async with run_stack(restored, SERVICES) as stack, run_stack(restored, SERVICES) as second:
        api, tokens = stack.api(), [leaked["key"], customer.token, good["key"], leavers]
        tokens += [person(stack, f"{who}@example.com").token for who in "abc"]
        callers = [holding(replica, token) for replica in (stack, second) for token in tokens]
        assert set(await asyncio.gather(*(refusal(one, "GET", "events/hers") for one in [*callers, api]))) == {CLOSED}
        assert (await api.get("chain/verify"))["reason"] == "rolled_back"
        assert await holding(stack, elsewhere).count() == 0

        async def statuses():
            return [(await caller.call("GET", "events/hers")).status for caller in callers]

        async def resumed():
            """Ask all along, so that whatever a replica remembers from while it was closed would show."""
            answers = await statuses()
            assert 200 not in answers[:2] + answers[7:9]
            return resuming.done()

        resuming = asyncio.create_task(
            run_cli("chain", "resume", "--tenant", "acme", "--reason", "Restored", environment=restored)
        )
        await eventually(resumed, 60)
        assert resuming.result().returncode == 0, resuming.result().stderr
        assert await statuses() == [401, 401, 200, 403, 403, 200, 200] * 2
        assert "identity" in (await api.get("events/hers"))["erased"]
        assert [member["role"] for member in (await api.get("members"))["items"]] == ["analyst", "admin"]
        assert [one["name"] for one in (await api.get("destinations"))["items"] if one["enabled"]] == ["stays"]
        assert (await api.get("access-log"))["enabled"]
        assert (await api.get("chain/verify"))["verified"]
        assert await api.count(modules="_system", actions="revoke_api_key") == 1


async def test_a_restored_database_serves_nothing_without_the_broker_and_has_no_sessions(environment, back_up):
    settings = {"oidc_client_id": "console", "public_url": "https://audit.example"}
    async with run_stack(environment, SERVICES, **settings) as stack:
        key = await new_key(stack.api())
        await created(stack.api(), "members", subject="ann", role="viewer")
        session = sessions.Session(sessions.Person("ann"), now().replace(year=2999))
        token = await sessions.open_browser_session(stack.sql, stack.ctx.keyring, session)
        await holding(stack, token).get("events")
    restored, no_broker = await back_up(), {"nats_url": f"nats://127.0.0.1:{free_port()}"}

    async with run_stack(environment, ["query"], **no_broker) as stack:
        await holding(stack, key["key"]).get("events")
    async with run_stack(restored, ["query"], **no_broker) as stack:
        assert await refusal(holding(stack, key["key"]), "GET", "events") == CLOSED
    async with run_stack(restored, ["query"], **settings) as stack:
        assert await refusal(holding(stack, token), "GET", "events") == (401, "unauthenticated")
        await holding(stack, key["key"]).get("events")


async def test_a_broker_that_lost_its_copies_gets_them_again_and_a_forged_one_does_nothing(
    environment, back_up, broker
):
    async with run_stack(environment, SERVICES) as stack:
        leaked, good = await new_key(stack.api()), await new_key(stack.api())
        await created(stack.api(), "members", subject="ann", role="viewer")
        [member] = (await stack.api().get("members"))["items"]
    restored = await back_up()
    async with run_stack(environment, SERVICES) as stack:
        await stack.api().call("DELETE", f"api-keys/{leaked['id']}")
        for role in ("admin", "auditor"):
            await stack.api().call("PUT", f"members/{member['id']}", json={"role": role}, params={"force": "true"})
        before = await kept(broker)
        await broker.jetstream().delete_stream(subjects.WITHDRAWALS_STREAM)
        await asyncio.gather(stack.ctx.restores.sweep(), stack.ctx.restores.sweep())
        assert (await kept(broker), len(before)) == (before, 2)

    forged = Withdrawal("acme", "another", 1, 9, "revoke_api_key", f'{{"id": "{good["id"]}"}}')
    for body in (forged.sealed(Keyring(SigningKey.generate("log.example"))), b"\xff"):
        await broker.jetstream().publish(subjects.withdrawal("forged", "acme"), body)
    async with run_stack(restored, SERVICES) as stack:
        assert (await holding(stack, leaked["key"]).call("GET", "events")).status in (401, 503)
        await stack.ctx.restores.sweep()
        assert [(await holding(stack, key["key"]).call("GET", "events")).status for key in (leaked, good)] == [401, 200]
        assert (await person(stack, "ann").get("whoami"))["roles"] == ["viewer"], "a demotion grants nothing"


async def test_a_destination_gets_nothing_that_was_erased_and_services_reopen_by_themselves(environment, back_up):
    async with receiving() as receiver:
        async with run_stack(environment, SERVICES, **LOOPBACK) as stack:
            wanted = WEBHOOK | {"config": {"url": receiver.url}, "secret": {"signingKey": KEY}}
            await created(stack.api(), "destinations", name="SIEM", **wanted)
            await stack.api().store([{"id": "hers", "actor": {"id": "zoe", "name": "Zoe Quarles"}}])
        restored = await back_up()
        async with run_stack(environment, ["query", "retention"], sweep_seconds=0.1) as stack:
            await erase(stack.api(), "zoe")
            await witness_head(stack)

        async with run_stack(restored, ["query", "connectors"], **LOOPBACK) as stack:
            tried = "SELECT count(*) FROM eventing.consumer_checkpoints WHERE failures > 0"
            await eventually(lambda: stack.sql.fetchval(tried))
            assert receiver.tried == []
            async with stack.ctx.db.writing() as conn:
                await resume(conn, stack.ctx.keyring, "acme", "Restored", "operator")
            await receiver.has_taken(1)
    assert (receiver.event_ids(), b"Quarles" in receiver.taken[0].body) == (["hers"], False)


async def test_the_comparison_needs_no_superuser(database_url):
    async with Database.open(database_url) as db, db.writing() as conn:
        await note_compared(conn, None, StreamPlace("a stream", 3), [])
        assert not await conn.fetchval("SELECT rolsuper FROM pg_roles WHERE rolname = current_user")
        assert (await read_comparison(conn))[:3] == (False, ("a stream", 3), [])
