"""`timeline import` against a server."""

import json

import pytest

from tests.support.client_commands import failure, invoke
from tests.support.stack import run_stack, shared


async def imported(api, *arguments, stdin=None):
    result = await invoke("import", *arguments, "--json", api=api, stdin=stdin)
    tally = json.loads(result.stdout)
    assert result.exit_code == bool(tally["rejected"])
    return tuple(tally.values()), result.stderr


async def test_the_public_kubernetes_github_and_okta_sets(stack, api):
    for name, module, count in ("k8s-audit2rbac", "kubernetes", 37), ("github-appomni", "github", 32):
        assert (await imported(api, shared(f"data/{name}")))[0] == (count, 0, 0, 0)
        assert (await imported(api, shared(f"data/{name}")))[0] == (0, count, 0, 0)
        events = (await api.get("events", modules=module))["items"]
        assert (
            len([event for event in events if event["actor"]["id"] and event["resource"]["id"] and event["outcome"]])
            == count
        )
    denied = shared("data/k8s-audit2rbac/demo.log").read_text().count('"code":403')
    assert await api.count(outcomes="denied") == denied

    okta = shared("data/okta-appomni")
    tally, said = await imported(stack.api("first"), okta)
    assert (tally, said.count("[event_id_conflict]"), "--id content" in said) == ((1, 0, 33, 0), 33, True)
    assert (await imported(api, okta, "--id", "content"))[0] == (34, 0, 0, 0)
    assert (await imported(api, okta, "--id", "content"))[0] == (0, 34, 0, 0)
    assert await api.count(modules="okta", outcomes="failure") == 2


async def test_the_csv_export_reads_back(stack, api, tmp_path):
    sent = {
        "id": "=1+1",
        "severity": "error",
        "outcome": "denied",
        "actor": {"id": "'-u", "type": "user", "name": " Zoë; ", "email": "@z", "ipAddress": "::1", "userAgent": "\tx"},
        "resource": {"type": "t", "id": "007", "name": 'a,"b"'},
        "description": "one\r\ntwo\0",
        "details": {"wide": 2**70, "text": "x" * 200_000},
        "diff": {"before": None},
        "correlationId": "c",
        "parentEventId": "p",
        "tags": ["a,b", "c"],
    }
    await api.store([sent])
    for file in tmp_path / "first.csv", tmp_path / "second.csv":  # The second holds the record of the first.
        result = await invoke("export", "--format", "csv", "--module", "policy,_system", "--output", file, api=api)
        assert result.exit_code == 0, result.output
    assert (await imported(api, file))[0][:3] == (0, 1, 0)
    other = stack.api("other")
    accepted, _, rejected, skipped = (await imported(other, file))[0]
    assert (accepted, rejected, skipped > 0) == (1, 0, True)
    [first], [second] = [(await caller.get("events"))["items"] for caller in (api, other)]
    assert second["details"].pop("_extra")["contentHash"] == first["contentHash"]
    for field in *sent, "timestamp", "module", "action", "dataClassification":
        assert second[field] == first[field]


async def test_the_servers_refusals_name_their_rows_however_small_its_batches(environment):
    rows = [f"2026-03-0{n} 09:30;save;{'maybe' if n == 4 else 'ok'};{'x' * 3000 * (n == 6)}" for n in range(1, 8)]
    options = "--module", "billing", "--map", "timestamp=When,action=Op", "--map", "Outcome=Result", "--format", "csv"
    async with run_stack(environment, ["ingest"], max_batch_events=2, max_batch_bytes=2000) as stack:
        tally, said = await imported(stack.api(), "-", *options, stdin="\n".join(["When;Op;Result;Note", *rows]))
        assert tally == (5, 0, 2, 0)
        assert [line.split(": ")[0] for line in said.splitlines() if line.startswith("Rejected")] == [
            f"Rejected standard input, line {n}" for n in (5, 7)
        ]
        reader = stack.api(scopes=["timeline:read"])
        refused = await invoke("import", "-", api=reader, stdin='{"module": "m", "action": "a"}')
        assert "audit_ingest_scope_required" in failure(refused)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--map=User=actor.id", "is not FIELD=COLUMN, with one of id, timestamp"),
        ("--map=actor=A,actor.id=B", "actor.id is given twice"),
        ("--time-format=%d/%m %H:%M", "needs a year"),
        ("--time-format=%Y-%m-%d %I:%M", "%I and %p go together"),
        ("--time-format=%Y-%m-%d %H:%m", "twice"),
    ],
)
async def test_an_option_that_would_misread_is_refused(option, cause):
    result = await invoke("import", "-", option)
    assert (result.exit_code, cause in result.stderr) == (2, True)
