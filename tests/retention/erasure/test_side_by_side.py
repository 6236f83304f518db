"""Two people are hidden under nested encodings wherever text can go, and erased at once.

The judge knows each hidden text as it was planted, and looks for it in a dump of the database and in every stream. It
shares nothing with the way in which an erasure looks.
"""

import asyncio
import json
import random
import re
import zlib
from contextlib import suppress

import pytest
from nats.js.errors import NotFoundError

from tests.support import dumps, timelines
from tests.support.alerts import add_rule, judged
from tests.support.exports import ended, start_export
from tests.support.governance import dead_letter, erase
from tests.support.hiding import hidden
from tests.support.stack import eventually
from tests.support.tampering import verdict

PEOPLE = (
    {"id": "ines.k@example.org", "name": "Inès Kowalczyk", "ipAddress": "198.51.100.77"},
    {"id": "u-2", "name": "Tomás Okonkwo", "email": "tomas.o@example.org", "ipAddress": "198.51.100.78"},
)
PLAINLY = re.compile(r"kowalczyk|okonkwo|ines\.k|tomas\.o|198\.51\.100\.7[78]", re.IGNORECASE)
SEEDS = range(2)


class Planter:
    """An odd seed also plants where nothing can be removed, so that the answers have something to name."""

    def __init__(self, stack, seed):
        self.stack, self.api, self.chance, self.is_hard = stack, stack.api(f"t{seed}"), random.Random(seed), seed % 2
        self.labels = 0

    def text(self):
        """Hide somebody, beside a label by which the judge knows the text again. Only whole values are ever removed."""
        person = self.chance.choice(PEOPLE)
        value = self.chance.choice([person["name"], person.get("email", person["id"])])
        self.labels += 1
        return f"{hidden(self.chance, value)} planted{self.labels}{self.api.tenant}"

    def event(self):
        shapes = (
            lambda text: {"description": text},
            lambda text: {"details": {"deep": [{"text": text}]}},
            lambda text: {"diff": {"after": {text: 1}}},
            lambda text: {"resource": {"type": "file", "id": "f", "name": text}},
            lambda text: {"actor": {"userAgent": text}},
        )
        return {"module": "m", "action": "a"} | self.chance.choice(shapes)(self.text())

    async def created(self, path, **body):
        answer = await self.api.call("POST", path, json=body)
        assert answer.status in (200, 201), answer.body
        return answer.json

    async def plant(self):
        await add_rule(self.api, "event_match", patterns=["policy:sweep"])
        await self.api.store([{"actor": person, "action": "sweep"} for person in PEOPLE])
        await self.api.store([self.event() | {"action": "sweep", "actor": {"id": f"u-{n}"}} for n in range(10, 14)])
        short = self.chance.choice(["ines.k%2540example.org", "Tom%C3%A1s+Okonkwo"])
        await self.api.store([*(self.event() for _ in range(12)), {"tags": [short]}, {"correlationId": short}])
        events = (timelines.indexer_event(f"e{n}", payload={"text": self.text()}) for n in range(4))
        await timelines.send(self.api, *events)
        for _ in range(4):
            await dead_letter(self.stack, self.api.tenant, self.event())
        await self.created("searches", name="Saved", filter={"resourceId": self.text()})
        alert = (await judged(self.api))[0]
        noted = await self.api.call("PATCH", f"anomalies/{alert['id']}", json={"note": self.text()})
        assert noted.status == 200, noted.body
        if self.is_hard:
            await self.created("holds", reason=self.text(), correlationId="a-case")
            await timelines.send(self.api, timelines.indexer_event("header", correlationId=short))
        await ended(self.api, await start_export(self.api, self.chance.choice(["bundle", "csv", "ndjson"])))
        await eventually(lambda: self.stack.sql.fetchval("SELECT bool_and(sent_at IS NOT NULL) FROM eventing.outbox"))


def _readable(column):
    """Undo the dump's hex for bytes, and the compression of stored files."""
    if not column.startswith("\\\\x"):
        return column
    data = bytes.fromhex(column[3:])
    with suppress(zlib.error):
        data = zlib.decompress(data)
    return data.decode(errors="replace")


def holds_a_person(text, tenant):
    return PLAINLY.search(text) or re.search(rf"planted\d+{tenant}", text)


async def found_anywhere(database_url, broker, tenant):
    """Give the table or stream of each row or message that holds a person, with the row's columns."""
    found = []
    for table, names, rows in re.findall(
        r"^COPY (\S+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", await _dump(database_url), re.M | re.S
    ):
        for line in rows.splitlines():
            row = dict(zip(names.replace('"', "").split(", "), map(_readable, line.split("\t")), strict=True))
            text = " ".join(row.values())
            if row.get("tenant_id") == tenant and holds_a_person(text, tenant):
                found.append((re.sub(r"_(\d{4}_\d\d|default)$", "", table), row))
    js = broker.jetstream()
    for stream in await js.streams_info():
        for sequence in range(max(stream.state.first_seq, 1), stream.state.last_seq + 1):
            with suppress(NotFoundError):
                message = await js.get_msg(stream.config.name, sequence)
                text = (message.data or b"").decode(errors="replace")
                if tenant in message.subject.split(".") and holds_a_person(text, tenant):
                    found.append((stream.config.name, {"data": message.data}))
    return found


async def _dump(database_url):
    return (await dumps.dump(database_url)).decode()


def is_in_an_answer(table, row, answers):
    remaining = [left for answer in answers for left in answer["remaining"]]
    if table == "timeline.unified_audit_events":
        held = [entry["sequence"] for answer in answers for entry in answer["entries"] if entry["held"]]
        listed = [at for left in remaining if not left["field"].startswith("timeline.") for at in left["sequences"]]
        return int(row["sequence_number"]) in held + listed
    if table == "timeline.events":
        return any(
            left["field"].startswith("timeline.") and int(row["position"]) in left["sequences"] for left in remaining
        )
    return False


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_people_are_found_afterwards_only_where_the_answers_say(stack, broker, database_url, seed):
    planter = Planter(stack, seed)
    api = planter.api
    await planter.plant()
    before = {table for table, _ in await found_anywhere(database_url, broker, api.tenant)}
    assert {"TIMELINE_ALERTS", "timeline.events", "timeline.dead_letters", "timeline.job_files"} <= before

    report = api.call("POST", "actors/u-2/report", json={"format": "html"})
    erasures = (erase(api, person["id"], body={"entire": True}) for person in PEOPLE)
    started, _, *answers = await asyncio.gather(report, erase(api, "u-1", dryRun="true"), *erasures)
    assert (await ended(api, f"reports/{started.json['id']}"))["status"] in ("completed", "expired")

    found = await found_anywhere(database_url, broker, api.tenant)
    # A report that was made after the erasures holds what they left, and nothing else.
    found = [(table, row) for table, row in found if not (planter.is_hard and row.get("id") == started.json["id"])]
    assert [(table, row) for table, row in found if not is_in_an_answer(table, row, answers)] == []
    assert bool(found) == bool(planter.is_hard) != all(answer["complete"] for answer in answers), json.dumps(answers)
    assert await verdict(api) is None
