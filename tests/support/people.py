"""People who sign in to the console through the mock identity provider, each with a role."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from tests.support.access import admin_of, holding, identity_provider, signing_in_at
from tests.support.console import address
from tests.support.stack import run_stack

NAMES = {"ann": "Ann Archer", "bob": "Bob Baker", "cy": "Cy Carter", "dee": "Dee Dyer"}
"""The provider knows `ann` as the subject `u-ann`, with the verified address ann@example.com, in the group `staff`."""

_USERS = {
    f"u-{who}": {"name": name, "email": f"{who}@example.com", "email_verified": True, "groups": ["staff"]}
    for who, name in NAMES.items()
}


@asynccontextmanager
async def stack_with_sign_in(environment, *services, **settings):
    """Run a stack as `run_stack` does, and a provider at which the people of `NAMES` sign in.

    Call its API with `admin_of(stack, tenant)`, because `stack.api()` names another issuer.
    """
    with pytest.MonkeyPatch.context() as monkeypatch, identity_provider(_USERS, monkeypatch) as provider:
        async with run_stack(environment, *services, **signing_in_at(provider) | settings) as stack:
            stack.ctx.settings.public_url = stack.url
            yield stack


async def give_role(stack, who, role, tenant="acme"):
    """Make one of `NAMES` a member with this role, whatever role they had, and return the member."""
    admin, wanted = admin_of(stack, tenant), {"subject": f"{who}@example.com", "role": role}
    answer = await admin.call("POST", "members", json=wanted)
    if answer.status == 409:
        params = {"force": "true", "destinations": "adopt"}
        answer = await admin.call("PUT", f"members/{answer.json['id']}", json=wanted, params=params)
    assert answer.status in (200, 201), answer.body
    return answer.json


async def sign_in_as(page, stack, role, name="events", *, who="ann", tenant="acme", **params):
    """Sign a person in with this role, and open the console's page `name`. Returns API calls in their session.

    The browser's cookies go through the whole exchange with the provider, whose form is posted without being drawn.
    """
    await give_role(stack, who, role, tenant)
    browser = page.context.request
    to_provider = await browser.get(f"{stack.url}/auth/login", max_redirects=0)
    way_back = await browser.post(to_provider.headers["location"], form={"sub": f"u-{who}"}, max_redirects=0)
    assert (await browser.get(way_back.headers["location"], max_redirects=0)).status == 302
    if page.url != "about:blank":
        await page.goto("about:blank")  # A console that is open would only change its address.
    await page.goto(f"{stack.url}/console/{address(name, tenant=tenant, **params)}")
    await expect(page.get_by_role("navigation", name="Pages", exact=True)).to_be_visible()
    [token] = [cookie["value"] for cookie in await page.context.cookies() if cookie["name"] == "timeline_session"]
    return holding(stack, token, tenant)
