"""What is kept of an erasure names nobody, and erases the same things again in a restored database."""

import json
from datetime import timedelta

import asyncpg
import pytest

from tests.support import dispositions, dumps, timelines
from tests.support.governance import dead_letter, erase, hold
from tests.support.stack import run_stack
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_retention.erasure.person import Person
from timeline_retention.erasure.redaction import Redactor
from timeline_store.governance.redactions import MessageEdit, Redaction, describe_edit, edit_again, redact_again
from timeline_store.governance.restores import erase_again, erasures_to_keep

EMAIL = "ines.k@example.org"
SERVICES = ["ingest", "query", "retention"]
WAIT = """INSERT INTO timeline.waiting_dispositions (tenant_id, epoch, sequence, stranger, body)
          VALUES ('acme', 1, 2, '', $1) RETURNING position::text"""


async def test_an_erasure_is_done_again_on_the_backup(environment, database_url, new_database):
    async with run_stack(environment, SERVICES) as stack:
        api = stack.api()
        held = {"id": "held", "description": EMAIL, "correlationId": "case"}
        await api.store(
            [{"id": "own", "actor": {"id": EMAIL}}, {"id": "named", "description": EMAIL}, held, {"id": "other"}]
        )
        await timelines.send(api, timelines.indexer_event("e", actor=EMAIL, payload={"n": 1}))
        await dead_letter(stack, "acme", {"description": EMAIL, "action": "pay"})
        waiting = json.dumps(dispositions.disposition(2, comment=EMAIL)).encode()
        await stack.sql.execute(WAIT, waiting)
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
        for changed in 7, 0:
            async with stack.ctx.writer.locked("acme") as log:
                assert await erase_again(log, to_keep) == changed
    sql = await asyncpg.connect(restored)
    rows = await sql.fetch("SELECT id, content IS NULL FROM timeline.unified_audit_events WHERE module <> '_system'")
    letter, disposition = [
        json.loads(await sql.fetchval(f"SELECT body FROM timeline.{table}"))
        for table in ("dead_letters", "waiting_dispositions")
    ]
    await sql.close()
    assert letter == {"description": "[REDACTED]", "action": "pay"}
    assert disposition == dispositions.disposition(2, comment="[REDACTED]")
    assert dict(rows) == {"named": True, "held": False, "other": False}
    lines = (await dumps.dump(restored)).splitlines()
    assert [b"\theld\t" in line for line in lines if b"ines.k" in line or b"ines.k".hex().encode() in line] == [True]


def without(body, email):
    return Redactor(Person(email, []), "acme", Limits()).body(body)


@pytest.mark.parametrize(
    "text",
    [
        '[{"action":"pay","details":{"to":["A","B",1.50]}},{"action":"other"}]',
        '{"action":"pay","description":"A"}\n\n{broken B\n{"action":"other"}',
        '{"action":"pay","details":{"to":"A","B":1}}',
    ],
)
def test_a_restored_message_loses_what_two_erasures_took_and_no_more(text):
    body = text.replace("A", EMAIL).replace("B", "kim.w@example.org").encode()
    once = without(body, EMAIL)
    edits = [describe_edit("m", body, once), describe_edit("m", once, without(once, "kim.w@example.org"))]
    again = edit_again(body, edits)
    assert (b"@" in again, b'"pay"' in again, again.count(b"other")) == (False, True, text.count("other"))
    assert edit_again(again, edits) == edit_again(once, edits) == again
    assert edit_again(b'{"mended":"%b"}' % EMAIL.encode(), edits) == b"[REDACTED]"


async def test_a_disposition_that_got_an_erased_ones_position_is_left_alone(database_url):
    sql = await asyncpg.connect(database_url)
    redaction = Redaction([MessageEdit(await sql.fetchval(WAIT, b"{}"))])
    assert await redact_again(sql, "acme", [(now() - timedelta(hours=1), redaction)]) == 0
    await sql.close()
