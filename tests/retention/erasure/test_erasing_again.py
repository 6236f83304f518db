"""What is kept of an erasure names nobody, and erases the same things again in a restored database."""

import asyncpg

from tests.support import dumps, timelines
from tests.support.governance import dead_letter, erase, hold
from tests.support.stack import run_stack
from timeline_store.governance.restores import erase_again, erasures_to_keep

EMAIL = "ines.k@example.org"
SERVICES = ["ingest", "query", "retention"]


async def test_an_erasure_is_done_again_on_the_backup(environment, database_url, new_database):
    async with run_stack(environment, SERVICES) as stack:
        api = stack.api()
        held = {"id": "held", "description": EMAIL, "correlationId": "case"}
        await api.store(
            [{"id": "own", "actor": {"id": EMAIL}}, {"id": "named", "description": EMAIL}, held, {"id": "other"}]
        )
        await timelines.send(api, timelines.indexer_event("e", actor=EMAIL, payload={"n": 1}))
        await dead_letter(stack, "acme", {"description": EMAIL})
        assert (
            await api.call("POST", "api-keys", json={"name": f"Of {EMAIL}", "scopes": ["timeline:read"]})
        ).status == 201
        await hold(api, correlationId="case")
        backup = await dumps.dump(database_url)
        await api.store([{"id": "later", "description": EMAIL}])
        await erase(api, EMAIL, body={"entire": True})
        async with stack.ctx.writer.locked("acme") as log:
            to_keep = [text for _, text in await erasures_to_keep(log, log.tip.checkpoint, 0)]
        assert b"ines" not in b"".join(to_keep)

    restored = await new_database()
    await dumps.restore(restored, backup)
    async with run_stack(environment, ["query"], database_url=restored) as stack:
        for changed in 6, 0:
            async with stack.ctx.writer.locked("acme") as log:
                assert await erase_again(log, to_keep) == changed
    sql = await asyncpg.connect(restored)
    rows = await sql.fetch("SELECT id, content IS NULL FROM timeline.unified_audit_events WHERE module <> '_system'")
    await sql.close()
    assert dict(rows) == {"named": True, "held": False, "other": False}
    lines = (await dumps.dump(restored)).splitlines()
    assert [b"\theld\t" in line for line in lines if b"ines.k" in line or b"ines.k".hex().encode() in line] == [True]
