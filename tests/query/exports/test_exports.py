"""Exports as jobs, and their plain formats."""

import csv
import gzip
import io
import json
import os
from contextlib import asynccontextmanager

import asyncpg
import pytest

from tests.support import tampering
from tests.support.client_commands import failure, invoke
from tests.support.exports import download, ended, exported, proved, start_export
from tests.support.stack import Api, eventually, replica, run_stack
from timeline_formats.table import unguarded
from timeline_query.exports import integrity
from timeline_store.eventing.leases import LeaseLost, acquire

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "'=1", "＝1"]


async def test_the_plain_formats_hold_what_the_api_shows(api):
    await api.store({"id": f"e{n}", "tags": ["a"] * (n % 2), "details": {"n": 2**70 + n}} for n in range(2100))
    shown = [await api.get(f"events/e{n}") for n in (1, 2099)]
    lines = [json.loads(line) for line in (await exported(api, "ndjson", tags="a")).splitlines()]
    assert [event["id"] for event in lines] == [f"e{n}" for n in range(1, 2100, 2)]
    assert [lines[0], lines[-1]] == shown
    assert json.loads(await exported(api, "json", tags="a")) == lines
    assert json.loads(await exported(api, "json", tags="none")) == []
    assert await exported(api, "ndjson", tags="none") == b""


async def test_no_cell_can_become_a_formula(api):
    await api.store({"description": text, "actor": {"id": text}} for text in [*FORMULAS, 'a,"b"\nc', "'x"])
    rows = list(csv.DictReader(io.StringIO((await exported(api, "csv")).decode("utf-8-sig"), newline="")))
    assert [row["description"] for row in rows] == [*(f"'{text}" for text in FORMULAS), 'a,"b"\nc', "'x"]
    assert [unguarded(row["actor.id"]) for row in rows] == [*FORMULAS, 'a,"b"\nc', "'x"]


async def test_an_export_is_recorded_and_announced_and_its_filter_is_erasable(stack, api, broker):
    await api.store([{}])
    path = await start_export(api, "csv", search="ann@example.com")
    await ended(api, path)
    [record] = (await api.get("events", modules="_system"))["items"]
    assert (record["action"], record["details"], record["actor"]["id"]) == ("export", {"format": "csv"}, "tester")
    assert "ann@example.com" in record["note"]
    assert "ann@" not in await stack.sql.fetchval("SELECT string_agg(value, '') FROM timeline.temporal_events")

    async def announced():
        return (await broker.jetstream().stream_info("TIMELINE_JOBS")).state.messages

    await eventually(announced)
    message = await broker.jetstream().get_last_msg("TIMELINE_JOBS", "timeline.jobs.export.acme")
    assert path.endswith(json.loads(message.data)["jobId"])


async def test_a_filter_that_cannot_be_honoured_is_refused_at_once(api):
    answer = await api.call("POST", "export", json={"filters": {"modules": "nonesuch"}})
    assert (answer.status, answer.json["error_code"]) == (400, "unknown_modules_filter")


@asynccontextmanager
async def held_after_its_start(database_url):
    """An export takes its snapshot and writes its first part, and then waits until the block ends."""
    sql = await asyncpg.connect(database_url)
    await sql.execute("""
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
            AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE TRIGGER wait BEFORE INSERT ON timeline.job_files FOR EACH ROW EXECUTE FUNCTION wait();
        SELECT pg_advisory_lock(1)""")

    async def waiting():
        return await sql.fetchval("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")

    try:
        yield waiting
    finally:
        await sql.close()


async def test_an_export_outlasts_a_killed_replica_and_is_served_by_another(environment, signing_key, tmp_path):
    environment |= {"TIMELINE_LEASE_SECONDS": "1", "TIMELINE_SWEEP_SECONDS": "0.2"}
    async with run_stack(environment, ["ingest"]) as stack:
        await stack.api().store([{}] * 1500)
        with replica("query", environment, tmp_path / "log") as first:
            await first.ready()
            async with held_after_its_start(environment["TIMELINE_DATABASE_URL"]) as waiting:
                path = await start_export(Api(stack.session, first.url, "acme"))
                await eventually(waiting)
                first.kill()
    async with run_stack(environment, ["query"]) as second:
        assert proved(await download(second.api(), path), signing_key).manifest.entries == 1501


async def test_a_purge_during_an_export_is_no_alarm(stack, api, database_url, signing_key):
    await api.store([{"actor": {"name": "Ann Example"}}] * 5)
    async with held_after_its_start(database_url) as waiting:
        path = await start_export(api)
        await eventually(waiting)
        await tampering.purge(stack.ctx, [2, 3])
    result = proved(await download(api, path), signing_key)
    assert (result.checkpoint.size, result.purged) == (6, 2)


async def test_an_export_starts_again_after_an_erasure(stack, api, database_url, signing_key):
    await api.store([{"actor": {"name": "Ann Example"}}])
    async with held_after_its_start(database_url) as waiting:
        path = await start_export(api)
        await eventually(waiting)
        await tampering.erase(stack.ctx, [1])
    assert proved(await download(api, path), signing_key).checkpoint.size == 3


async def test_a_cancelled_export_leaves_nothing_and_too_many_are_refused(environment):
    async with run_stack(environment, max_waiting_jobs=2) as stack:
        api = stack.api()
        await api.store([{}])
        async with held_after_its_start(environment["TIMELINE_DATABASE_URL"]) as waiting:
            first, second = await start_export(api), await start_export(api)
            await eventually(waiting)
            assert (await api.call("POST", "export", json={})).json["error_code"] == "too_many_jobs"
            assert (await api.call("POST", f"{second}/cancel")).json["status"] == "cancelled"
        await download(api, first)
        assert (await api.call("GET", f"{second}/download")).status == 409
        assert await stack.sql.fetchval("SELECT count(DISTINCT id) FROM timeline.job_files") == 1


async def test_an_export_expires(environment):
    async with run_stack(environment, export_hours=1e-6, sweep_seconds=0.05) as stack:
        await stack.api().store([{}])
        path = await start_export(stack.api())
        await ended(stack.api(), path)

        async def deleted():
            return not await stack.sql.fetchval("SELECT count(*) FROM timeline.job_files")

        await eventually(deleted)
        assert (await stack.api().call("GET", f"{path}/download")).status == 410


async def test_a_stalled_tenant_can_be_exported(stack, api):
    await api.store([{}] * 2)
    await stack.sql.execute("UPDATE timeline.audit_heads SET checkpoint = 'x'")
    warning, *events = map(json.loads, (await exported(api, "ndjson")).splitlines())
    assert (warning["detail"].startswith("The log is broken"), len(events)) == (True, 2)
    assert (await ended(api, await start_export(api)))["error"]["code"] == "chain_head_invalid"


async def test_a_lease_has_one_holder_and_one_that_was_overtaken_cannot_commit(stack):
    first = await acquire(stack.sql, "work", "acme", 60)
    assert await acquire(stack.sql, "work", "acme", 60) is None
    await stack.sql.execute("UPDATE eventing.leases SET expires_at = now() WHERE name = 'work'")
    second = await acquire(stack.sql, "work", "acme", 60)
    with pytest.raises(LeaseLost):
        await first.hold(stack.sql)
    await first.release(stack.sql)
    await second.hold(stack.sql)


async def test_a_name_that_ends_in_gz_is_compressed_and_still_gives_the_format(api, signing_key, tmp_path):
    await api.store([{"id": "e"}])
    for name in ("log.bundle.gz", "log.ndjson.gz"):
        await invoke("export", "-o", tmp_path / name, api=api)
    assert json.loads(gzip.decompress((tmp_path / "log.ndjson.gz").read_bytes()))["id"] == "e"
    verified = await invoke("verify", "--bundle", tmp_path / "log.bundle.gz", "--key", signing_key.verifier)
    assert verified.exit_code == 0, verified.output


@pytest.mark.parametrize("command", [("export", "--format", "ndjson"), ("chain", "checkpoint")])
async def test_output_goes_through_a_pipe_or_a_link_and_keeps_a_files_mode(api, tmp_path, command):
    await api.store([{}])
    pipe, link, file = (tmp_path / name for name in ("pipe", "link", "file"))
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        await invoke(*command, "-o", pipe, api=api)
        piped = reader.read()
    file.touch(0o600)
    link.symlink_to(file)
    await invoke(*command, "-o", link, api=api)
    assert (b"acme" in piped, b"acme" in file.read_bytes(), file.stat().st_mode & 0o777) == (True, True, 0o600)


async def test_an_export_that_fails_leaves_the_old_file_and_one_that_cannot_be_written_never_starts(api, tmp_path):
    await api.store([{}])
    (old := tmp_path / "out" / "old").parent.mkdir()
    assert "Cannot write" in failure(await invoke("export", "-o", old / "new", api=api))
    assert (await api.get("export"))["items"] == []
    old.write_text("old")
    assert "nosuch" in failure(await invoke("export", "--module", "nosuch", "-o", old, api=api))
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


async def test_a_plain_export_of_a_broken_log_carries_a_warning(stack, api, monkeypatch, tmp_path):
    await api.store({"id": f"e{n}", "actor": {"id": f"u-{n % 2}"}} for n in range(1, 7))

    async def export(kind, **filters):
        path = await start_export(api, kind, **filters)
        return await download(api, path), (await api.get(path))["result"]["integrity"]

    body, found = await export("json")
    assert (len(json.loads(body)), found["verified"], found["scope"], found["warning"]) == (6, True, "range", None)

    # The changed event has left the filter, so no exported row shows the damage.
    await tampering.update(stack.sql, tampering.EVENTS, 3, "actor_id = 'u-0'")
    body, found = await export("json", actorId="u-1")
    warning, *events = json.loads(body)
    assert (found["verified"], found["brokenAt"], found["reason"]) == (False, 3, "entry_changed")
    assert warning == {"damaged": True, "sequence": 3, "detail": found["warning"]}
    assert [event["id"] for event in events] == ["e1", "e5"]
    assert json.loads((await export("json", actorId="nobody"))[0]) == [warning]
    result = await invoke("export", "-o", tmp_path / "log.csv", api=api)
    assert result.stderr.startswith("Warning: The log is broken")
    assert "The log is broken" in (tmp_path / "log.csv").read_text().splitlines()[1]

    monkeypatch.setattr(integrity, "LONGEST_WALK", 2)
    await stack.sql.execute("DELETE FROM timeline.verification_breaks")  # So that the exported entries must show it.
    body, found = await export("ndjson", actorId="u-0")
    assert (found["scope"], found["brokenAt"], json.loads(body.splitlines()[0])["damaged"]) == ("exported", 3, True)
    assert "An earlier verification has failed" in (await export("ndjson", actorId="u-1"))[1]["warning"]


async def test_an_export_shows_its_filters_until_its_record_is_erased(stack, api):
    await api.store([{}])
    job = await ended(api, await start_export(api, "csv", search="ann@example.com", modules=["policy"]))
    await ended(api, await start_export(api))
    assert job["filters"] == {"search": "ann@example.com", "modules": ["policy"]}
    assert [export["filters"] for export in (await api.get("export"))["items"]] == [{}, job["filters"]]
    await tampering.erase(stack.ctx, [job["record"]])
    assert [export["filters"] for export in (await api.get("export"))["items"]] == [{}, None]
