"""A search that works on with nobody watching, in a mute, a destination or an export, is not misspelled in silence."""

from datetime import timedelta

import pytest

from tests.support.receivers import LOOPBACK, add, receiving, webhook
from tests.support.stack import run_stack
from timeline_contracts.times import format_time, now

SLIPS = {"-action:GetSecretValeu": "get_secret_value", "module:polcy": "policy", "outcome:denid": "denied"}
YET_TO_COME = ("action:(GetSecretValue OR BatchGetSecretValue)", "module:billing", 'action=="GetSecretValues"')


@pytest.fixture
async def stack(environment):
    async with run_stack(environment, **LOOPBACK) as running:
        yield running


async def test_a_slip_is_refused_or_hinted_and_a_name_that_is_yet_to_come_is_accepted(api):
    async with receiving() as receiver:
        hook = webhook(receiver.url, enabled=False, search="action:GetSecretValeu")
        earlier = f"destinations/{await add(api, hook)}"
        await api.store([{"action": "GetSecretValue"}])
        rule = (await api.get("anomalies/rules"))["items"][0]
        mute = {"ruleId": rule["id"], "until": format_time(now() + timedelta(days=1)), "reason": "Known"}
        assert (await api.call("PUT", earlier, json=hook | {"name": "Its search is unchanged"})).status == 200

        for method, path, body in [
            ("POST", "anomalies/mutes", mute),
            ("POST", "destinations", hook),
            ("PUT", earlier, hook),
        ]:
            for search, meant in SLIPS.items():
                refused = await api.call(method, path, json=body | {"search": search})
                assert (refused.status, f"Did you mean {meant}?" in refused.json["detail"]) == (400, True), (
                    path,
                    search,
                )
            for search in YET_TO_COME:
                assert (await api.call(method, path, json=body | {"search": search})).status < 300, (path, search)

    export = await api.call("POST", "export", json={"format": "ndjson", "filters": {"search": "action:GetSecretValeu"}})
    assert [hint["suggestion"] for hint in export.json["hints"]] == ["action:get_secret_value"]
