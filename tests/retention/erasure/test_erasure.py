"""What an erasure removes, what it leaves, and what it says about both."""

import json

import pytest

from tests.support import dumps, tampering
from tests.support.exports import ended, start_export
from tests.support.governance import cycle, erase, hold, kept, release, remaining
from tests.support.stack import eventually, make_token, run_stack
from tests.support.tampering import verdict
from timeline_retention.erasure.person import Person

ZOE = {
    "id": "u-1",
    "name": "Zoë Fictional",
    "email": "zoe.f@example.com",
    "ipAddress": "198.51.100.77",
    "userAgent": "RareBrowser/9.9",
}
ADMIN = {"id": "u-2", "name": "Al Admin"}
BOTH = ["identity", "content"]


async def test_it_reaches_the_person_wherever_they_are_named_and_nobody_else(api):
    events = {
        "plain": ({"actor": ZOE, "description": "Changed a policy"}, ["identity"]),
        "repeats": ({"actor": ZOE, "details": {"from": "198.51.100.77:443"}}, BOTH),
        "target": ({"actor": ADMIN, "diff": {"after": {"to": ["<ZOE.F@example.com>"]}}}, ["content"]),
        "named": ({"actor": ADMIN, "resource": {"name": "zoë  fictional's desk"}}, ["content"]),
        "term": ({"actor": ADMIN, "description": "Badge B-7741"}, ["content"]),
        "other-account": ({"actor": {"id": "u-9", "email": ZOE["email"]}}, ["identity"]),
        "longer-address": ({"actor": ADMIN, "description": "jo.zoe.f@example.com, zoe.f@example.com.au"}, []),
        "same-office": ({"actor": ADMIN | {"ipAddress": ZOE["ipAddress"]}, "description": "Zoë 198.51.100.77"}, []),
        "namesake": ({"actor": {"id": "u-3", "name": ZOE["name"]}}, []),
        "header": ({"actor": ADMIN, "resource": {"id": ZOE["email"]}}, []),
    }
    await api.store(event | {"id": key} for key, (event, _) in events.items())
    preview = await erase(api, "u-1", ["b-7741"], dryRun="true")
    assert not any((await kept(api)).values())
    answer = await erase(api, "u-1", ["b-7741"])
    assert await kept(api) == {key: lost for key, (_, lost) in events.items()}
    assert (answer["erased"], answer["held"]) == (preview["erased"], preview["held"]) == (6, 0)
    assert remaining(answer) == {
        ("actor.ipAddress", "address"): [8],
        ("details", "address"): [8],
        ("details", "name_part"): [7],
        ("actor.name", "namesake"): [9],
        ("resource.id", "header"): [10],
    }
    assert (preview["remaining"], answer["complete"]) == (answer["remaining"], False)
    assert (await api.get("events/plain"))["actor"]["email"] == "[REDACTED]"
    assert await api.count(search="RareBrowser") == 0
    assert (await erase(api, "u-1", ["b-7741"]))["erased"] == 0
    assert await verdict(api) is None


async def test_erasing_root_leaves_other_peoples_sudo_commands(api):
    sudo = {"action": "sudo", "details": {"user": "root"}}
    await api.store(
        [sudo | {"id": "own", "actor": {"id": "0", "name": "root"}}, sudo | {"id": "other", "actor": ADMIN}]
    )
    await erase(api, "0")
    assert await kept(api) == {"own": BOTH, "other": []}


async def test_afterwards_a_dump_holds_nothing_of_the_person(stack, api, broker, database_url):
    await api.store([{"actor": ZOE, "details": {"me": ZOE}}, {"actor": ADMIN, "description": "Reset Zoë Fictional"}])
    await release(stack, api, await hold(api, reason=f"Complaint by {ZOE['email']}"))
    export = await start_export(api, "csv", search=ZOE["email"])
    await ended(api, export)
    for body in json.dumps({"actor": ZOE}), json.dumps({"module": "m", "action": "a", "severity": ZOE["email"]}):
        await broker.jetstream().publish("timeline.audit.ingest.acme", body.encode())
    await broker.jetstream().publish("timeline.audit.ingest.acme", b"{broken zoe.f@example.com")
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) = 3 FROM timeline.dead_letters"))
    traces = ["fictional", "zoe.f", "198.51.100.77", "rarebrowser"]

    async def found():
        text = (await dumps.dump(database_url)).lower()
        return [word for word in [*traces, "nickname"] if word.encode() in text or word.encode().hex().encode() in text]

    assert await found() == traces
    answer = await erase(api, "u-1", ["nickname"])
    assert (answer["messages"], answer["remaining"], await found()) == (3, [], [])
    assert (await api.call("GET", f"{export}/download")).status == 410
    assert not await stack.sql.fetchval("SELECT count(*) FROM timeline.job_files")
    assert await verdict(api) is None


@pytest.mark.parametrize("held", ["case-1", "dossier-é", "c" * 300], ids=["plain", "escaped", "cut"])
async def test_a_hold_keeps_the_dead_letters_that_it_may_cover_until_it_ends(stack, api, broker, held):
    for case in held, "case-2":
        body = json.dumps({"actor": ZOE, "correlationId": case})
        await broker.jetstream().publish("timeline.audit.ingest.acme", body.encode())
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) = 2 FROM timeline.dead_letters"))
    whole = "SELECT count(*) FROM timeline.dead_letters WHERE position('zoe.f' IN body) > 0"
    hold_id = await hold(api, correlationId=held)
    answer = await erase(api, "u-1")
    assert (answer["messages"], answer["messagesHeld"], await stack.sql.fetchval(whole)) == (1, 1, 1)
    await release(stack, api, hold_id)
    assert await stack.sql.fetchval(whole) == 0
    assert (await api.get("erasures"))["items"][0]["result"]["messages"] == 1
    assert not await stack.sql.fetchval("SELECT count(*) FROM timeline.deferred_redactions")


async def test_what_a_hold_keeps_is_erased_when_it_ends_though_the_terms_are_gone(stack, api):
    await api.store([{"id": "own", "actor": ZOE}, {"id": "held", "correlationId": "c", "description": "Badge B-7741"}])
    hold_id = await hold(api, correlationId="c")
    answer = await erase(api, "u-1", ["B-7741"])
    assert (answer["erased"], answer["held"]) == (1, 1)
    await cycle(stack)
    assert (await kept(api))["held"] == []
    await release(stack, api, hold_id)
    assert (await kept(api))["held"] == ["content"]


async def test_an_edited_entry_is_left_as_evidence_and_steers_nothing(stack, api):
    await api.store([{"id": "own", "actor": ZOE}, {"id": "other", "description": "Al Admin paid himself"}])
    await tampering.update(stack.sql, tampering.EVENTS, 1, "identity = replace(identity, 'Zoë Fictional', 'Al Admin')")
    assert (await erase(api, "u-1"))["damaged"] == [1]
    assert await kept(api) == {"own": [], "other": []}


async def test_a_request_changed_in_the_database_erases_nothing(environment):
    async with run_stack(environment, ["ingest", "query"]) as stack:
        await stack.api().store([{"id": "e", "actor": ZOE}])
        answer = await stack.api().call("DELETE", "actors/nobody/pii")
        assert answer.status == 202
        await stack.sql.execute(
            """UPDATE timeline.job_work SET input = replace(input, '"payload":"ey', '"payload":"ez')"""
        )
    async with run_stack(environment) as stack:
        assert (await ended(stack.api(), f"erasures/{answer.json['id']}"))["error"]["code"] == "erasure_not_genuine"
        assert await kept(stack.api()) == {"e": []}


async def test_it_finds_the_parts_and_the_other_spellings_of_an_identity(api):
    actor = {
        "id": "u-1",
        "name": "Zoë Fictional",
        "email": "Zed Alias <zoe.f@example.com>",
        "ipAddress": "198.51.100.77:443, [2001:db8::7]:80, ::ffff:192.0.2.9",
    }
    own = ["198.51.100.77", "2001:db8::7", "192.0.2.9"]
    others = ["zoe.f@example.com", "Zed Alias", "/users/zoe.f%40example.com", "?q=Zo%C3%AB+Fictional"]
    others += ["CV_Zoë Fictional.pdf"]
    spared = ["198.51.100.77", "Zoë Fictional-Other", "jo.zoe.f%40example.com", "Zed"]
    await api.store(
        [{"id": f"own {text}", "actor": actor, "description": text} for text in own]
        + [{"id": str(n), "description": text} for n, text in enumerate(others + spared)]
        + [{"id": "neighbour", "actor": actor, "description": "198.51.100.7 443 ffff"}]
    )
    answer = await erase(api, "u-1")
    assert await kept(api) == {
        **{f"own {text}": BOTH for text in own},
        **{str(n): ["content"] * (n < len(others)) for n in range(len(others + spared))},
        "neighbour": ["identity"],
    }
    assert remaining(answer) == {
        ("id", "header"): [1, 2, 3],
        ("details", "address"): [9],
        ("details", "name_part"): [10, 11],
    }


async def test_a_nul_in_a_name_or_a_term_does_not_stall_it(api):
    await api.store([{"id": "own", "actor": {"id": "u-1", "name": "Zoë\0 Fictional", "email": "z\0@example.com"}}])
    await erase(api, "u-1", ["B\x007741"])
    assert await kept(api) == {"own": ["identity"]}


async def test_remaining_lists_every_header_field_in_any_letter_case(stack, api):
    await api.store([{"actor": ZOE}, {"action": "InviteZoë Fictional", "actor": {"type": ZOE["email"]}}])
    as_her = stack.api()
    as_her.token = make_token("acme", sub=ZOE["email"].upper())
    await as_her.store([{}])
    preview = await erase(api, "u-1", dryRun="true")
    assert {kept["field"]: kept["sequences"] for kept in preview["remaining"]} == {
        "action": [2],
        "actor.type": [2],
        "submittedBy": [3],
    }


def test_a_name_of_one_word_and_a_sign_counts_only_in_its_own_events():
    person = Person("0", [])
    person.learn({"name": "root #"})
    assert (person.own.in_json("sudo -u root"), person.telling.in_json("sudo -u root")) == (True, False)


async def test_a_stopped_tenant_takes_no_request_that_its_chain_could_not_record(stack, api):
    await api.store([{"actor": ZOE}])
    await stack.sql.execute(f"UPDATE {tampering.HEADS} SET checkpoint = 'x'")
    answer = await api.call("DELETE", "actors/u-1/pii")
    assert (answer.status, answer.json.get("error_code")) == (503, "chain_head_invalid")
    assert (await api.get("erasures"))["items"] == []
