"""Signing in, members, API keys, viewer tokens and the access log."""

from tests.runtime.samples import ADMINISTER, ANONYMOUS, SECRET, Sample
from timeline_contracts import scopes


async def plant(stack, api, broker):
    member = await api.call("POST", "members", json={"group": SECRET, "role": "viewer"})
    key = await api.call("POST", "api-keys", json={"name": SECRET, "scopes": [scopes.INGEST]})
    return {"member": member.json["id"], "key": key.json["id"]}


def samples(ids):
    audit, member = "/api/v1/audit", {"id": ids["member"]}
    viewer = {"subject": "ann", "filter": {"tags": ["a"]}}
    return {
        "GET /auth/login": Sample(ANONYMOUS, needs_provider=True),
        "GET /auth/callback": Sample(ANONYMOUS, needs_provider=True),
        "POST /auth/terminal": Sample(ANONYMOUS, needs_provider=True),
        "GET /auth/session": Sample(ANONYMOUS),
        "POST /auth/logout": Sample(ANONYMOUS),
        f"GET {audit}/members": Sample(ADMINISTER),
        f"POST {audit}/members": Sample(ADMINISTER, body={"subject": "ann@example.com", "role": "analyst"}),
        f"GET {audit}/members/{{id}}": Sample(ADMINISTER, path=member),
        f"PUT {audit}/members/{{id}}": Sample(ADMINISTER, path=member, body={"role": "auditor"}),
        f"DELETE {audit}/members/{{id}}": Sample(ADMINISTER, path=member),
        f"GET {audit}/names": Sample([{scopes.READ}, *ADMINISTER]),
        f"GET {audit}/api-keys": Sample(ADMINISTER),
        f"POST {audit}/api-keys": Sample(ADMINISTER, body={"name": "Billing", "scopes": [scopes.INGEST]}),
        f"DELETE {audit}/api-keys/{{id}}": Sample(ADMINISTER, path={"id": ids["key"]}),
        f"POST {audit}/viewer-tokens": Sample([{scopes.DELEGATE}, *ADMINISTER], body=viewer),
        f"GET {audit}/access-log": Sample([{scopes.ACCESS_LOG}, *ADMINISTER]),
        f"PUT {audit}/access-log": Sample(ADMINISTER, body={"enabled": False}),
    }
