"""The printed permissions, pasted into the configuration of a real broker."""

import asyncio
import json
import re
from contextlib import AsyncExitStack

import nats
import pytest

from tests.support.servers import private
from timeline_cli.local.nats import Nats
from timeline_cli.local.programs import find_nats


@pytest.fixture
async def connect(timeline):
    """Signs in as `admin`, `acme` or `notify`. Gives the client and a queue of the broker's complaints."""
    printed = {
        "admin": "",
        "acme": timeline("nats-user", "--tenant", "acme").stdout,
        "notify": timeline("nats-user", "--notify").stdout,
    }

    class Pasted(Nats):
        def _launch(self, lock):
            users = "\n".join(
                f'{{user: {name}, password: "{self.password}"\n{text}}}' for name, text in printed.items()
            )
            (path := self.folder / "server.conf").write_text(
                f"listen: 127.0.0.1:{self.port}\nauthorization {{ users: [\n{users}\n] }}\n"
            )
            return self._spawn([find_nats().path, "--config", path, "--jetstream", "--store_dir", self.folder], lock)

    async with AsyncExitStack() as opened:
        server = opened.enter_context(private(Pasted))

        async def sign_in(name):
            complaints, prefix = asyncio.Queue(), re.search(r"inbox prefix (\S+)", printed[name])
            url = server.url.replace("timeline:", f"{name}:")
            client = await nats.connect(url, inbox_prefix=prefix[1] if prefix else "_INBOX", error_cb=complaints.put)
            opened.push_async_callback(client.close)
            return client, complaints

        yield sign_in


async def refused(complaints, subject):
    complaint = str(await asyncio.wait_for(complaints.get(), 30)).lower()
    return "permissions violation" in complaint and f'"{subject.lower()}"' in complaint


async def test_a_producer_is_kept_to_its_own_tenant(connect):
    admin = (await connect("admin"))[0].jetstream()
    await admin.add_stream(name="TIMELINE_AUDIT", subjects=["timeline.audit.>"])
    producer, complaints = await connect("acme")
    assert (await producer.jetstream().publish("timeline.audit.ingest.acme", b"{}", timeout=30)).seq == 1

    for subject in ("timeline.audit.ingest.acme2", "timeline.audit.head.acme", "$JS.API.STREAM.PURGE.TIMELINE_AUDIT"):
        await producer.publish(subject, b"{}")
        assert await refused(complaints, subject)
    for subject in ("timeline.audit.ingest.*", "_INBOX.>", "_INBOX_tenant.acme2.>"):
        await producer.subscribe(subject)
        assert await refused(complaints, subject)
    assert (await admin.stream_info("TIMELINE_AUDIT")).state.messages == 1


async def test_notify_reads_alerts_and_writes_no_event(connect):
    admin = (await connect("admin"))[0].jetstream()
    await admin.add_stream(name="TIMELINE_ALERTS", subjects=["timeline.anomaly.>"])
    await admin.publish("timeline.anomaly.acme", b"alert")
    notify, complaints = await connect("notify")
    alerts = await notify.jetstream().pull_subscribe("timeline.anomaly.>", "notify", stream="TIMELINE_ALERTS")
    (alert,) = await alerts.fetch(timeout=30)
    await alert.ack_sync(timeout=30)
    assert alert.data == b"alert"
    await notify.publish("timeline.audit.ingest.acme", b"{}")
    assert await refused(complaints, "timeline.audit.ingest.acme")


def test_no_wildcard_passes_for_a_tenant(timeline):
    for arguments in (("--tenant", "*"), ("--tenant", "acme.>"), ("--tenant", ""), (), ("--tenant", "a", "--notify")):
        result = timeline("nats-user", *arguments)
        assert (result.exit_code, result.stdout) == (1, "")
    printed = json.loads(timeline("nats-user", "--tenant", "acme", "--json").stdout)
    assert printed["permissions"]["subscribe"]["allow"] == [printed["inboxPrefix"] + ".>"]
