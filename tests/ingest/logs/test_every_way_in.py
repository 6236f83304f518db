"""What must hold whether a log is posted, uploaded or imported."""

import base64
import json

from tests.support.client_commands import invoke
from tests.support.logs import GCP, KUBERNETES, OKTA, zipped
from tests.support.sources import declared_history
from tests.support.stack import run_stack

FIRST = KUBERNETES | {"sourceIPs": ["192.0.2.1", "198.51.100.7", "10.0.0.5"]}
REUSING = [FIRST, FIRST | {"verb": "delete"}, FIRST | {"auditID": "_system/1"}]


async def post(api, path, body, **params):
    return await api.call(
        "POST", f"ingest/{path}", params=params, data=body if isinstance(body, bytes) else json.dumps(body)
    )


async def test_a_reused_audit_id_hides_nothing_and_each_way_in_repeats_nothing(environment):
    async def by_post(api):
        return (await post(api, "auto", REUSING)).json

    async def by_import(api):
        return json.loads((await invoke("import", "-", "--json", api=api, stdin=json.dumps(REUSING))).stdout)

    async with run_stack(environment, ["ingest", "query"], kubernetes_proxies="10.0.0.0/24") as stack:
        for tenant, first, second, address in (
            ("a", by_post, by_import, "198.51.100.7"),
            ("b", by_import, by_post, "10.0.0.5"),
        ):
            api = stack.api(tenant)
            receipts = [await way(api) for way in (first, second)]
            assert [(receipt["accepted"], receipt["duplicates"]) for receipt in receipts] == [(3, 0), (0, 3)]
            assert [event["actor"]["ipAddress"] for event in (await api.get("events"))["items"]] == [address] * 3
            await api.holds(3, search="sourceIPs:192.0.2.1")


async def test_what_a_post_does_not_understand_is_a_dead_letter(api):
    push = {"message": {"data": base64.b64encode(json.dumps(GCP).encode()).decode()}, "subscription": "projects/p/s"}
    assert (await post(api, "gcp", push)).json["accepted"] == 1
    receipt = (await post(api, "gcp", {"incident": "strange"})).json
    assert (receipt["skipped"], len(receipt["rejected"])) == (0, 1)
    files = {"a.json": json.dumps(OKTA).encode(), "b.evtx": b"ElfFile" + bytes(99), "__MACOSX/._a.json": bytes(99)}
    receipt = (await post(api, "auto", zipped(files))).json
    assert (receipt["accepted"], receipt["skipped"], receipt["rejected"][0]["detail"][:7]) == (1, 1, "b.evtx:")
    letters = json.dumps((await api.get("dead-letters"))["items"])
    assert ("strange" in letters, "b.evtx" in letters) == (True, True)


async def test_who_declares_history(stack, api, tmp_path):
    def record(name):
        return OKTA | {"uuid": name}

    await post(api, "okta", record("posted"))
    await post(api, "okta", record("declared"), **{"history": "true", "import": "march"})
    await post(api, "okta/upload", record("uploaded"))
    await post(api, "okta/upload", record("uploaded-live"), live="true")
    for name in "one", "two":
        (tmp_path / f"{name}.json").write_text(json.dumps(record(name)))
    imported = await invoke("import", str(tmp_path), api=api)
    live = await invoke("import", "-", "--live", api=api, stdin=json.dumps(record("live")))
    assert ("--live" in imported.stderr, "history" in live.stderr) == (True, False)

    history = await declared_history(stack)
    assert [history[name] for name in ("posted", "declared", "uploaded-live", "live")] == [None, "march", None, None]
    assert (history["uploaded"][:7], history["one"][:7], history["one"]) == ("upload-", "import-", history["two"])


async def test_an_admin_previews_and_uploads_and_the_log_says_who(stack, api):
    admin, table = stack.api(scopes=["timeline:admin"]), b"When;Op;Who\n01.03.2026 10:00;Export;ada\n"
    assert (await post(admin, "csv", table)).status == 403
    options = {}
    for needs, answer in (
        (["map"], {"module": "crm", "map": "timestamp=When,action=Op,actor=Who"}),
        (["timeFormat"], {"timeFormat": "%d.%m.%Y %H:%M"}),
        (["timezone"], {"timezone": "Europe/Berlin"}),
        ([], {}),
    ):
        preview = (await post(admin, "csv/preview", table, **options)).json
        assert (preview["needs"], "--" in str(preview["problems"])) == (needs, False)
        options |= answer
    assert (preview["events"][0]["timestamp"][:16], await api.count()) == ("2026-03-01T09:00", 0)

    assert (await post(admin, "csv/upload", table, name="crm.csv", **options)).json["accepted"] == 1
    [event] = (await api.get("events"))["items"]
    [record] = (await api.get("events", modules="_system", search="action:upload"))["items"]
    assert (record["actor"]["id"], record["details"]) == (
        event["submittedBy"],
        {"format": "csv", "bytes": len(table), "live": False},
    )


async def test_a_request_that_is_read_again_with_another_address_is_no_copy(api):
    """Release 0.2.0 took the first address, as this does when every other is trusted."""
    record = json.dumps(KUBERNETES | {"sourceIPs": ["203.0.113.9", "10.0.0.5"]})
    first, again = [
        (await api.call("POST", f"ingest/auto{query}", data=record)).json for query in ("?trustedProxies=10.0.0.5", "")
    ]
    assert (first["accepted"], again["accepted"], again["duplicates"]) == (1, 0, 1)
    assert (await api.get("events"))["items"][0]["actor"]["ipAddress"] == "203.0.113.9"
