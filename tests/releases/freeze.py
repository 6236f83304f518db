"""`python -m tests.releases.freeze VERSION` records this code as a release, for all later code to be tested against.

It makes the folder `VERSION` beside this file, with the interface that programs see, the Kubernetes manifests, and an
installation that was stopped in the middle of its work. Run it once, on the commit that is released, and never change
that folder. Then add that commit to `COMMITS` in `test_documented_python.py`.
"""

import asyncio
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

import nats

from tests.releases import broker_state, interface
from tests.releases.answers import answers
from tests.support import dispositions, dumps, manifests, servers, timelines
from tests.support.alerts import add_rule, event, failures, judged
from tests.support.exports import exported, start_export
from tests.support.governance import cycle, erase, hold, set_policy
from tests.support.stack import ISSUER, SECRET, eventually, run_cli, run_stack
from timeline_chain.keys import SigningKey

# The longest policy there is. Under the default ones, retention would one day purge what the tests look for.
CENTURY_DAYS = 36_500
ERASED = event(20, actor="u-2", id="erased", about={"name": "Erased Example"}, details={"by": "Erased Example"})
KEPT = event(21, id="kept", about={"email": "ann@example.com"}, details={"n": 2**63, "text": "größe"})
HELD = event(22, actor="u-3", id="held", about={"name": "Held Example"}, correlationId="lawsuit")


async def finished_work(stack, broker):
    """Store something of each kind, with every worker running."""
    api = stack.api()
    await api.store([*failures(12), ERASED, KEPT, HELD, event(23, dataClassification="sensitive")])
    await stack.api("globex").store([ERASED, KEPT])
    for tenant in "acme", "globex":
        for classification in "none", "personal", "restricted", "timeline":
            await set_policy(stack.api(tenant), classification, CENTURY_DAYS)
    await set_policy(api, "sensitive", 1, "event")
    await add_rule(api, "failed_auth_spike", min_count=50)
    await api.store(failures(4, start=60, actor="bob"))  # Ten make an alert, and the rest are still to come.
    [alert] = [alert for alert in await judged(api) if alert["ruleName"] == "Failed logins for one actor"]
    assert (await api.call("POST", f"anomalies/{alert['id']}/acknowledge", json={"note": "A drill"})).status == 200
    await timelines.send(api, timelines.hlc_event(), timelines.indexer_event("e-1", correlationId="scan-1"))
    await dispositions.publish(broker, dispositions.disposition(1), dispositions.disposition(3))
    await broker.jetstream().publish("timeline.audit.ingest.acme", b"{broken")
    hold_id = await hold(api, correlationId="lawsuit")
    assert (await erase(api, "u-2"))["erased"] == (await erase(api, "u-3"))["held"] == 1
    assert (await cycle(stack)).tenants["acme"].purged["sensitive"] == 1
    for table in "dead_letters", "waiting_dispositions", "events_default WHERE envelope = 'disposition'":
        await eventually(lambda table=table: stack.sql.fetchval(f"SELECT count(*) FROM timeline.{table}"))
    await judged(api)
    return {"alert": alert["id"], "hold": hold_id}


async def unfinished_work(stack):
    """Start jobs that cannot end, and store events that no rule judges. Only ingest and query are running."""
    api = stack.api()
    await api.store(failures(3, start=62, actor="bob"))
    # Another tenant's, because an erasure deletes the files of its tenant's exports.
    erasure = await stack.api("globex").call("DELETE", "actors/u-2/pii", json={"terms": []})
    assert erasure.status == 202, erasure.body
    await stack.sql.execute("BEGIN; LOCK timeline.job_files IN SHARE MODE")  # An export stops at its first write.
    jobs = {"export": await start_export(api), "traceExport": await timelines.start(api, "export")}

    async def export_is_running():
        return (await api.get(jobs["export"]))["status"] == "running"

    await eventually(export_is_running)
    return jobs | {"erasure": f"erasures/{erasure.json['id']}"}


async def waiting_messages(broker):
    """Publish what no worker takes before the upgrade. Two of the events are retries."""
    js = broker.jetstream()
    for sent in *failures(3, start=63.5, actor="bob"), KEPT, ERASED:
        await js.publish("timeline.audit.ingest.acme", json.dumps(sent).encode())
    await js.publish("timeline.events.acme", json.dumps(timelines.hlc_event(correlationId="scan-2")).encode())
    await dispositions.publish(broker, dispositions.disposition(2))


async def freeze(folder, database_url, nats_url, key_file):
    key_file.write_text((key := SigningKey.generate("log.example")).secret_text())
    environment = {
        "TIMELINE_DATABASE_URL": database_url,
        "TIMELINE_NATS_URL": nats_url,
        "TIMELINE_SIGNING_KEY_FILE": str(key_file),
        "TIMELINE_JWT_ISSUER": ISSUER,
        "TIMELINE_JWT_SECRET": SECRET,
    }
    (await run_cli("migrate", environment=environment)).check_returncode()
    async with await nats.connect(nats_url) as broker:
        async with run_stack(environment) as stack:
            offered = await interface.describe(stack.api())
            work = await finished_work(stack, broker)
            bundle = await exported(stack.api())
        async with run_stack(environment, ["ingest", "query"]) as stack:
            work |= await unfinished_work(stack)
            expected = await answers(stack.api())
            dump = await dumps.dump(database_url)  # While the export runs, so it is as a crash would leave it.
        await waiting_messages(broker)
        streams = await broker_state.save(broker)
    documents = {"interface": offered, "answers": expected, "work": work, "broker": streams}
    files = {f"{name}.json": json.dumps(document, indent=1).encode() for name, document in documents.items()}
    assert b"\njob/" in dump, "no worker held a job's lease when the dump was made; run this again"
    # Only the newest psql knows these two commands.
    files |= {"dump.sql": re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump), "log.bundle": bundle}
    files |= {f"{overlay}.yaml": manifests.rendered(overlay).encode() for overlay in manifests.OVERLAYS}
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content))
    (folder / "log.pub").write_text(f"{key.verifier}\n")


if __name__ == "__main__":
    with servers.postgres_url() as postgres, servers.nats_url() as url, tempfile.TemporaryDirectory() as keys:
        asyncio.run(freeze(Path(__file__).with_name(sys.argv[1]), postgres, url, Path(keys) / "signing.key"))
