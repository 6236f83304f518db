"""No stored id lets a reader test guesses at a secret, and what a release stored under such an id is not repeated."""

import hashlib
import io
import json

from tests.ingest.test_secrets import stored_anywhere
from tests.support.client_commands import invoke
from tests.support.logs import KUBERNETES, syslog
from timeline_contracts.former_ids import FORMER_ID
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import EventReader, Stream


def line(password):
    return syslog(f"sudo: ada : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/mysql --password={password}")


def items(text):
    return list(EventReader(Options()).read(Stream("log", io.BytesIO(text.encode()))))


def released_id(password):
    content = json.dumps({"line": " ".join(line(password).split()), "year": None}, separators=(",", ":"))
    return f"import-{hashlib.sha256(content.encode()).hexdigest()[:32]}-1"


async def post(api, text, **query):
    receipt = (await api.call("POST", "ingest/authlog", data=text.encode(), params=query)).json
    return receipt["accepted"], receipt["duplicates"]


def test_records_that_differ_only_in_a_secret_are_stored_alike():
    [one], [other] = items(line("zebra")), items(line("okapi"))
    assert one.outcome[FORMER_ID] == released_id("zebra")
    assert one.outcome | {FORMER_ID: ""} == other.outcome | {FORMER_ID: ""}
    # Logs hold this id: if the redactor comes to make another, this one must be looked up too.
    assert one.outcome["id"] == released_id("[REDACTED]")

    requests = (KUBERNETES | {"requestURI": f"/exec?command=PGPASSWORD%3D{word}"} for word in ("zebra", "okapi"))
    one, other = (items(json.dumps(request))[0].spare_ids() for request in requests)
    assert (one["id"] == other["id"], one[FORMER_ID] == other[FORMER_ID]) == (True, False)


async def test_each_is_stored_once_also_across_the_upgrade_and_no_former_id_is_kept(stack, api, tmp_path):
    [old] = items(line("zebra"))
    del old.outcome[FORMER_ID]
    await api.call("POST", "ingest", json=old.outcome | {"id": released_id("zebra")})
    log = line("zebra") + line("okapi") + line("tapir")
    assert [await post(api, log), await post(api, log)] == [(2, 1), (0, 3)]
    (tmp_path / "auth.log").write_text(log)
    await invoke("import", tmp_path / "auth.log", api=api)
    assert await api.count() == 3

    shipped = stack.api("globex")
    pieces = [await post(shipped, line(word), position=word[0]) for word in ("okapi", "tapir") * 2]
    assert pieces == [(1, 0), (1, 0), (0, 1), (0, 1)]
    refused = {"module": "m", "action": "a", "outcome": "unheard of", "details": {"password": "okapi"}}
    await api.call("POST", "ingest/auto", json=refused)
    assert len((await api.get("dead-letters"))["items"]) == 1
    for word in (FORMER_ID, released_id("okapi")[:39], "okapi"):
        assert await stored_anywhere(stack, word) == []
