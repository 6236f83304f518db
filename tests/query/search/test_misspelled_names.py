"""A search that names a module or an action which was never logged gets a hint or a refusal, wherever it is given."""

import pytest

from timeline_client import Client, EventFilter
from timeline_search.vocabulary import is_misspelling

EVENTS = [{"id": name, "action": "GetSecretValue", "correlationId": "c"} for name in ("first", "second")]
MISSPELLED, MEANT = "action:GetSecretValeu", "action:get_secret_value"
EITHER = "action:(GetSecretValue OR BatchGetSecretValue)"


@pytest.mark.parametrize(
    ("written", "name", "expected"),
    [
        ("polcy", "policy", True),
        ("loggin", "login", True),
        ("lgoin", "login", True),
        ("delete_trial", "delete_trail", True),
        ("getsecretvalue", "get_secret_value", True),
        ("aws.sqs", "aws.sts", False),
        ("billing2", "billing1", False),
        ("deregister_image", "register_image", False),
        ("put_bucket_policy", "get_bucket_policy", False),
    ],
)
def test_a_misspelling_is_one_slip_away(written, name, expected):
    assert is_misspelling(written, name) == expected


async def test_answers_that_are_no_plain_list_have_hints_too(api, caplog):
    await api.store(EVENTS)
    for path, params in [
        ("correlations", {}),
        ("events", {"after": "first", "sort": "sequence"}),
        ("events", {"after": "second", "sort": "sequence"}),
    ]:
        for search, expected in [(MISSPELLED, [MEANT]), (f"plum OR {MEANT}", [None]), (MEANT, [])]:
            hints = (await api.get(path, search=search, **params)).get("hints", [])
            assert [hint["suggestion"] for hint in hints] == expected, (path, params, search)

    async with Client(api.url, api.token) as client:
        assert (await client.correlations(EventFilter(search=MISSPELLED))).hints[0].suggestion == MEANT
        for search, count in [(MISSPELLED, 0), (EITHER, 2)]:
            caplog.clear()
            assert len([event async for event in client.iter_events(EventFilter(search=search), page_size=1)]) == count
            assert caplog.text.count("No such action has been logged") == 1


async def test_a_rule_is_refused_for_an_unknown_action_and_told_how_to_name_one_that_is_yet_to_come(api):
    await api.store(EVENTS)

    async def add(search):
        rule = {"name": "Secrets", "ruleKind": "event_match", "params": {"filter": {"search": search}}}
        return await api.call("POST", "anomalies/rules", json=rule)

    refused = (await add(MISSPELLED)).json
    assert (refused["error_code"], "Did you mean get_secret_value?" in refused["detail"]) == (
        "unknown_actions_filter",
        True,
    )
    advised = (await add(EITHER)).json["detail"].rpartition("write ")[2].removesuffix(".")
    assert (await add(f"{MEANT} OR {advised}")).status == 201
    await api.store([{"action": "BatchGetSecretValue"}])
    assert await api.count(search=advised) == 1
