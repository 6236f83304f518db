"""Roles and API keys: what they grant, how they end, and that nothing else grants anything."""

import asyncio
import json
import time
from datetime import timedelta

import pytest
from aiohttp.test_utils import make_mocked_request
from structlog.testing import capture_logs

from tests.support.access import created, holding, member, new_key, person, refusal, viewer
from tests.support.dumps import dump
from tests.support.stack import make_token, run_cli, run_stack
from timeline_chain.keys import Keyring, SigningKey
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.access import challenge_of
from timeline_contracts.errors import Refusal
from timeline_contracts.times import format_time, now
from timeline_runtime.auth.authenticator import Authenticator
from timeline_runtime.auth.credentials import Credentials
from timeline_store.access.keys import find_key
from timeline_store.access.members import grants_of, subject_label
from timeline_store.access.rotation import reseal

DENIED = (403, "scope_required")
UNKNOWN = (401, "unauthenticated")


@pytest.fixture
async def stack(environment):
    async with run_stack(environment, ["ingest", "query"]) as running:
        yield running


@pytest.fixture
def logged():
    with capture_logs() as lines:
        yield lines


async def test_a_token_without_scopes_has_the_roles_of_its_person_and_groups(stack, api):
    await created(api, "members", subject="kim@example.com", role="auditor")
    await created(api, "members", group="SOC", role="analyst")
    await created(stack.api("globex"), "members", subject="u-1", role="viewer")

    async def roles(subject="u-9", params=None, **claims):
        answer = await person(stack, subject, **claims).call("GET", "whoami", params=params)
        return answer.json.get("error_code") or (answer.json["tenantId"], *answer.json.get("roles", ()))

    kim = {"email": "Kim@Example.com"}
    assert await roles(**kim, email_verified=True) == await roles(**kim, xms_edov=True) == ("acme", "auditor")
    assert await roles(**kim, xms_edov="1") == await roles(**kim, xms_edov=1) == ("acme", "auditor")
    assert await roles(groups=["SOC"]) == await roles(roles="SOC", tenant=["acme"]) == ("acme", "analyst")
    assert await roles(**kim, email_verified="true", groups=["SOC"]) == ("acme", "analyst", "auditor")
    for claims in (
        kim,
        kim | {"email_verified": False},
        kim | {"xms_edov": "0"},
        kim | {"email_verified": "false", "xms_edov": True},
        {"email": "\N{KELVIN SIGN}im@example.com", "email_verified": True},
        {"subject": "kim@example.com", "email_verified": False} | kim,
        {"subject": "SOC"},
        {"groups": ["kim@example.com", "soc", "admin", scopes.ADMIN], "roles": ["admin"]},
        {"groups": ["SOC"], "tenant": "globex"},
    ):
        assert await roles(**claims) == "scope_required", claims
    both = {"subject": "u-1", "groups": ["SOC"]}
    assert await roles(**both) == "tenant_required"
    assert await roles(**both, params={"tenantId": "globex"}) == ("globex", "viewer")
    assert await roles(**both, params={"tenantId": "initech"}) == "not_a_member"
    assert await roles(**both, params={"tenantId": "globex"}, tenant="acme") == "tenant_claim_mismatch"

    assert (await person(stack, "app", "acme", roles=[scopes.READ]).get("whoami"))["scopes"] == ["openid", scopes.READ]
    producer = holding(stack, make_token("acme", [scopes.INGEST], groups=["SOC"]))
    assert await refusal(producer, "GET", "events") == DENIED, "a token with scopes has only those"

    # A stream of somebody who moves to another tenant ends, although they have the same scopes there.
    credentials = Credentials(Authenticator(stack.ctx.settings), stack.ctx.db, stack.ctx.keyring, stack.ctx.settings)
    request = make_mocked_request("GET", "/", {"Authorization": f"Bearer {person(stack, 'u-1').token}"})
    caller, globex = await credentials.identify(request), stack.api("globex")
    await credentials.confirm(request, caller)
    await globex.call("DELETE", f"members/{caller.grants[0].member_id}")
    await created(api, "members", subject="u-1", role="viewer")
    credentials.forget()
    with pytest.raises(Refusal, match="role has changed"):
        await credentials.confirm(request, caller)


async def test_admins_manage_members_and_keys_and_each_change_is_a_record(stack, api, environment):
    named = await run_cli("first-admin", "--tenant", "acme", "ann", environment=environment)
    assert named.stdout == "ann is an admin of acme.\n", named.stderr
    ann = person(stack, "ann")
    [own] = (await ann.get("members"))["items"]
    assert await refusal(ann, "DELETE", f"members/{own['id']}") == (409, "last_admin")
    assert await refusal(ann, "PUT", f"members/{own['id']}", json={"role": "viewer"}) == (409, "last_admin")
    assert await refusal(ann, "POST", "members", json={"subject": "ann", "role": "viewer"}) == (409, "member_exists")
    for wrong in ({}, {"subject": "a", "group": "b"}, {"subject": " "}, {"group": "a\0"}):
        assert await refusal(ann, "POST", "members", json=wrong | {"role": "viewer"}) == (400, "invalid_field")

    async with Client(stack.url, ann.token) as client:
        bob = await client.add_member("viewer", subject="bob@example.com")
        await client.change_role(bob.id, "admin", etag=bob.etag)
        stale = {"json": {"role": "viewer"}, "headers": {"If-Match": bob.etag}}
        assert await refusal(ann, "PUT", f"members/{bob.id}", **stale) == (412, "changed_meanwhile")
        await client.create_api_key("Ann's", [scopes.INGEST])
        as_bob = person(stack, "u-bob", email="bob@example.com", email_verified=True)
        tomorrow = format_time(now() + timedelta(days=1))
        first = await created(as_bob, "api-keys", name="Bob's", scopes=[scopes.ADMIN], expiresAt=tomorrow)
        by_key = holding(stack, first["key"])
        second = await new_key(by_key, scopes.INGEST, name="Its own")
        assert second["expiresAt"] <= tomorrow
        for maker, scope in ((as_bob, scopes.WRITE), (by_key, scopes.READ), (api, scopes.OPERATOR)):
            assert await refusal(maker, "POST", "api-keys", json={"name": "More", "scopes": [scope]}) == DENIED
        for expiry in ("2001-01-01", "9999-01-01"):
            wanted = {"name": "Longer", "scopes": [scopes.INGEST], "expiresAt": expiry}
            assert await refusal(by_key, "POST", "api-keys", json=wanted) == (400, "invalid_field")

        customer = await viewer(stack, as_bob, {"tags": ["a"]})
        await customer.get("events")
        left = await client.remove_member(bob.id)
        assert [(key.name, bool(key.last_used_at)) for key in left] == [("Bob's", True), ("Its own", False)]
        assert (await refusal(as_bob, "GET", "events"), await refusal(customer, "GET", "events")) == (DENIED, UNKNOWN)

    variables = {"TIMELINE_URL": stack.url, "TIMELINE_TOKEN": ann.token}
    assert (await run_cli("api-keys", "revoke", second["key"], environment=variables)).stdout == "Revoked.\n"
    assert (await ann.call("DELETE", f"members/{own['id']}", params={"force": "true"})).status == 200
    records = (await api.get("events", modules="_system", sort="sequence"))["items"]
    assert [(record["action"], record["actor"]["id"], record["note"]) for record in records] == [
        ("add_member", "operator", "ann"),
        ("add_member", "ann", "bob@example.com"),
        ("change_role", "ann", "bob@example.com"),
        ("create_api_key", "ann", "Ann's"),
        ("create_api_key", "u-bob", "Bob's"),
        ("create_api_key", f"key:{first['id']}", "Its own"),
        ("remove_member", "ann", "bob@example.com"),
        ("narrow_api_key", "ann", "Bob's"),
        ("revoke_api_key", "ann", "Its own"),
        ("remove_member", "ann", "ann"),
    ]
    assert "example.com" not in json.dumps([record["details"] for record in records])


async def test_a_revoked_key_or_role_ends_on_every_replica_and_no_key_is_kept(stack, api, environment, logged):
    key = await new_key(api, scopes.INGEST, scopes.READ, scopes.DELEGATE)
    await member(stack, api, "viewer")
    customer = await viewer(stack, holding(stack, key["key"]), {"modules": ["policy"]})
    tokens = key["key"], customer.token, person(stack, "viewer").token

    async def rest_of_stream(replica, token, opened):
        headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream"}
        async with replica.session.get(f"{replica.url}/api/v1/audit/feed", headers=headers) as response:
            await response.content.readuntil(b'"first"')
            await opened.wait()
            return await response.read()

    async with run_stack(environment, ["ingest", "query"]) as second:
        await holding(second, key["key"]).store([{"id": "first"}])
        assert (await api.get("events/first"))["submittedBy"] == f"key:{key['id']}"
        opened = asyncio.Barrier(len(tokens) + 1)
        streams = asyncio.gather(*(rest_of_stream(second, token, opened) for token in tokens))
        await opened.wait()
        assert (await api.call("DELETE", f"api-keys/{key['id']}")).status == 204
        assert (await api.call("DELETE", f"members/{(await api.get('members'))['items'][0]['id']}")).status == 200
        assert all(b"event: problem" in rest for rest in await streams)
        for replica in (stack, second):
            assert [(await holding(replica, token).call("GET", "events")).status for token in tokens] == [401, 401, 403]
            assert (await holding(replica, key["key"]).call("POST", "ingest", json={})).status == 401

    secret = key["key"].rpartition("_")[2]
    for text in (
        (await dump(environment["TIMELINE_DATABASE_URL"])).decode(),
        repr(logged),
        json.dumps(await api.get("api-keys")),
    ):
        assert (key["id"] in text, secret in text) == (True, False)


async def test_only_a_whole_current_and_sealed_credential_counts(stack, api, monkeypatch):
    key, brief = await new_key(api), await viewer(stack, api, "tag:a", expiresInSeconds=600)
    soon = format_time(now() + timedelta(seconds=600))
    short_lived = await created(api, "api-keys", name="Brief", scopes=[scopes.READ], expiresAt=soon)
    own, wider = (await viewer(stack, api, "tag:a")).token, (await viewer(stack, api, "NOT tag:a")).token
    mixed = f"{wider.partition('.')[0]}.{own.partition('.')[2]}"
    for token in (key["key"][:-1], f"tlk_{key['id']}", "tlk_", "tlv_", "tlv_a.b", "tls_a.b", mixed):
        assert await refusal(holding(stack, token), "GET", "events") == UNKNOWN, token

    await member(stack, api, "viewer")
    rotated = Keyring(SigningKey.generate("log.example"), stack.ctx.keyring.trusted)
    edit = "UPDATE timeline.temporal_current SET value = replace(value, $1, $2)"
    await stack.sql.execute(edit, challenge_of(key["key"]), challenge_of(forged := f"tlk_{key['id']}_mine"))
    await stack.sql.execute(edit, '"role":"viewer"', '"role":"admin"')
    assert await refusal(holding(stack, forged), "GET", "events") == UNKNOWN
    assert await refusal(person(stack, "viewer"), "GET", "members") == DENIED

    callers, later = (brief, holding(stack, short_lived["key"])), time.time() + 601
    assert [await caller.count() for caller in callers] == [0, 0]
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: later)
        assert [await refusal(caller, "GET", "events") for caller in callers] == [UNKNOWN] * 2
    await member(stack, api, "analyst")
    await reseal(stack.sql, rotated, "acme")
    alone = Keyring(rotated.signer)
    grants = await grants_of(stack.sql, alone, map(subject_label, ("viewer", "analyst")))
    assert [grant.role for grant in grants] == ["analyst"]
    assert [bool(await find_key(stack.sql, alone, made["id"])) for made in (key, short_lived)] == [False, True]
