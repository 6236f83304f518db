"""An access report has all that concerns the person, and nothing that is somebody else's or privileged."""

import json

from tests.support.alerts import add_rule, judged
from tests.support.client_commands import invoke
from tests.support.governance import dead_letter, hold

ZOE = {"id": "u-1", "name": "Zoë Fictional", "email": "zoe.f@example.com", "ipAddress": "198.51.100.77"}
COLLEAGUE = {"id": "u-2", "name": "Kim Colleague", "email": "kim.c@example.com", "ipAddress": ZOE["ipAddress"]}
NOT_HERS = ("Kim Colleague", "kim.c@", "own salary", "fraud inquiry", "41000", "Unrelated", "A namesake")


async def test_it_is_complete_and_leaves_out_what_is_not_theirs_in_both_forms(stack, api, tmp_path):
    await add_rule(api, "event_match", patterns=["policy:sweep"])
    await api.store(
        [
            {"actor": ZOE, "action": "sweep", "description": "<script>alert(1)</script>"},
            {"actor": COLLEAGUE, "description": "Raised her own salary"},
            {"actor": COLLEAGUE, "description": "Put u-1 on leave", "details": {"budget": 41000}},
            {
                "actor": COLLEAGUE,
                "resource": {"type": "user", "id": "u-1"},
                "details": {"grade": "B", "by": COLLEAGUE["email"]},
            },
            {"details": {"first": "Zoë", "last": "Fictional", "other": "Unrelated"}},
            {"actor": {"id": "u-3", "name": ZOE["name"]}, "description": "A namesake"},
        ]
    )
    [alert] = await judged(api)
    triage = {"verdict": "true_positive", "note": "She admitted it"}
    assert (await api.call("PATCH", f"anomalies/{alert['id']}", json=triage)).status == 200
    await hold(api, actorId="u-1", reason="Zoë Fictional: fraud inquiry")
    await dead_letter(stack, "acme", [{"actor": ZOE, "description": "Waiting"}, {"actor": COLLEAGUE}])

    made = await invoke("report", "u-1", "-o", tmp_path / "report.ndjson", api=api)
    assert "Left out: other people's items 2, legal holds 1." in made.stderr
    opening, *lines = map(json.loads, (text := (tmp_path / "report.ndjson").read_text()).splitlines())
    assert [gap["what"] for gap in opening["leftOut"]] == ["others", "privileged"]
    entries = {line["item"]["sequence"] - 1: line["item"] for line in lines if line["place"] == "entries"}
    assert [item.get("description") or item.get("details") for item in entries.values()] == [
        "<script>alert(1)</script>",
        "Put u-1 on leave",
        {"grade": "B"},
        {"first": "Zoë", "last": "Fictional"},
    ]
    [about] = [line["item"] for line in lines if line["place"] == "alerts"]
    assert (about["verdict"], [note["text"] for note in about["notes"]]) == ("true_positive", ["She admitted it"])

    await invoke("report", "u-1", "-o", tmp_path / "report.html", api=api)
    page = (tmp_path / "report.html").read_text()
    assert all(
        words in page for words in ("<h1>What is held about u-1", "Waiting", "She admitted it", "&lt;script&gt;")
    )
    assert [words for words in (*NOT_HERS, "place_hold") if words in text + page] == []
    assert "<script" not in page
    assert [report["params"]["format"] for report in (await api.get("reports"))["items"]] == ["html", "ndjson"]
