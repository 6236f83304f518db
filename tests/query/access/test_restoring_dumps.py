"""A dump is restored as the manual says, and what had been erased, revoked or held since stays so."""

from hashlib import sha256

import pytest

from tests.support import dumps
from tests.support.access import holding, new_key, refusal
from tests.support.governance import codes, cycle, erase, hold, kept, set_policy
from tests.support.restores import resumed, witness_head
from tests.support.stack import eventually, run_stack
from timeline_contracts import subjects
from timeline_contracts.anomaly.alerts import INTEGRITY
from timeline_store.anomaly import alerts

SERVICES = ["ingest", "query", "retention"]
ZOE = {"id": "zoe", "name": "Zoe Quarles"}
EMAIL = "ines.k@example.org"


@pytest.mark.parametrize("entire", [False, True])
async def test_an_erased_event_that_the_restore_lost_is_erased_when_it_is_sent_again(
    environment, database_url, new_database, entire
):
    actor = {"id": EMAIL} if entire else ZOE
    early, late, other = ({"id": name, "actor": actor} for name in ("early", "late", "other"))
    other["actor"] = {"id": "bob", "name": "Bob"}
    async with run_stack(environment, SERVICES) as stack:
        await stack.api().store([{"id": "first"}])
        backup = await dumps.dump(database_url)
        await stack.api().store([early, late, other])
        await erase(stack.api(), actor["id"], body={"entire": entire})
        before = {name: lost for name, lost in (await kept(stack.api())).items() if "/" not in name}
        await witness_head(stack)

    restored = await new_database()
    await dumps.restore(restored, backup)
    async with run_stack(environment, ["ingest", "query"], database_url=restored, sweep_seconds=3600) as stack:
        api = stack.api()
        assert await refusal(api, "GET", "events") == (503, "restore_pending")
        await resumed(stack)
        await api.store([early])  # As a parked message does, it comes before the tenant is open.
        await stack.ctx.restores.reopen("acme")
        forged = "INSERT INTO timeline.erased_ids VALUES ('acme', $1, 'identity', 'a job', 'no seal')"
        await stack.sql.execute(forged, sha256(b"other").digest())
        for event in other, late:
            await api.store([event])
        assert {name: lost for name, lost in (await kept(api)).items() if "/" not in name} == before
        assert (await api.get("chain/verify"))["verified"]
    assert (b"ines.k" if entire else b"Quarles") not in await dumps.dump(restored)


async def test_under_running_services_nothing_is_served_purged_or_published_until_all_is_in_force_again(
    environment, database_url, broker
):
    async def published():
        info = await broker.jetstream().stream_info(subjects.ALERTS_STREAM, ">")
        return {subject.rpartition(".")[2] for subject in info.state.subjects or ()}

    async with run_stack(environment, SERVICES, sweep_seconds=3600) as stack:
        api = stack.api()
        await api.store([{"id": "hers", "actor": ZOE}, {"id": "held", "actor": {"id": EMAIL}}])
        await set_policy(api, "none", 1)
        leaked = await new_key(api)
        async with stack.ctx.db.writing() as conn:
            await alerts.raise_once(conn, "acme", "an-alert", "connector_failing", "error", "It waits.", {})
        backup = await dumps.dump(database_url)
        await erase(api, "zoe")
        await set_policy(api, "none", 90)
        await api.call("DELETE", f"holds/{await hold(api, startDate='2001-01-01')}")
        await hold(api, actorId=EMAIL)
        await api.call("DELETE", f"api-keys/{leaked['id']}")
        await witness_head(stack)

        await dumps.restore(database_url, backup)
        assert await refusal(holding(stack, leaked["key"]), "GET", "events") == (503, "restore_pending")
        async with run_stack(environment, ["anomaly"], sweep_seconds=0.1):
            assert await eventually(published) == {INTEGRITY}
        await resumed(stack)
        assert codes(await cycle(stack, 9999)) == [("acme", "restore_pending")]

        async def is_open():
            await stack.ctx.restores.sweep()
            return (await api.call("GET", "events")).status == 200

        await eventually(is_open)
        assert await refusal(holding(stack, leaked["key"]), "GET", "events") == (401, "unauthenticated")
        assert (await api.get("retention-policies"))["items"][0]["days"] == 90
        assert [one.get("startDate") for one in (await api.get("holds"))["items"]] == [None]
        assert codes(await cycle(stack, 9999)) == []
        assert (await api.get("events/held"))["actor"]["id"] == EMAIL
        async with run_stack(environment, ["anomaly"], sweep_seconds=0.1):

            async def has_gone_out():
                return "connector_failing" in await published()

            await eventually(has_gone_out)

    js = broker.jetstream()
    count = (await js.stream_info(subjects.WITHDRAWALS_STREAM)).state.last_seq
    assert not [at for at in range(count) if b"ines" in (await js.get_msg(subjects.WITHDRAWALS_STREAM, at + 1)).data]
