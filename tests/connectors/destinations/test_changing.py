"""Changing a destination: what stays of its secret, and who answers for where it points."""

from tests.support.receivers import KEY, add, receiving, tried_out, webhook
from tests.support.stack import make_token
from timeline_contracts.connectors.destinations import new_signing_key
from timeline_store.connectors import choosers


async def test_the_parts_of_a_secret_that_a_change_leaves_out_are_kept(api):
    async def headers_after(secret, path=""):
        body = webhook(receiver.url + path, secret=secret)
        answer = await api.call("PUT", f"destinations/{hook}", json=body)
        if answer.status != 200:
            return answer.json["detail"]
        assert (await tried_out(api, hook))["ok"]
        return {name.lower(): value for name, value in receiver.taken[-1].headers.items() if name[:2] in ("X-", "x-")}

    async with receiving() as receiver:
        hook = await add(api, webhook(receiver.url, secret={"signingKey": KEY, "headers": {"X-A": "1", "X-B": "2"}}))
        assert await headers_after({"signingKey": new_signing_key()}) == {"x-a": "1", "x-b": "2"}
        assert await headers_after({"signing_key": KEY, "headers": {"x-a": "3"}}) == {"x-a": "3", "x-b": "2"}
        assert await headers_after({"headers": {"X-B": None}}) == {"x-a": "3"}
        assert "secret.signingKey" in await headers_after({"signingKey": None})
        assert "secret.headers: the destination points" in await headers_after({"signingKey": KEY}, "/other")
        assert "secret.signingKey: the destination points" in await headers_after({"headers": None}, "/other")
        assert await headers_after({"signingKey": KEY, "headers": None}, "/other") == {}


async def test_those_who_chose_a_destination_are_known_and_it_can_be_adopted_or_paused(stack, api):
    def as_admin(subject):
        return {"Authorization": f"Bearer {make_token('acme', sub=subject)}"}

    async def change(subject, path="", **fields):
        body = webhook(receiver.url + path, **{"secret": None} | fields)
        assert (await api.call("PUT", f"destinations/{hook}", json=body, headers=as_admin(subject))).status == 200

    async def answering():
        async with stack.ctx.db.reading() as conn:
            return [found.choosers for found in await choosers.chosen_by(conn, "acme", ["ann", "bo", "cy"])]

    async with receiving() as receiver:
        hook = (await api.call("POST", "destinations", json=webhook(receiver.url), headers=as_admin("ann"))).json["id"]
        await change("bo", name="Renamed")
        assert await answering() == [["ann"]]
        await change("cy", secret={"signingKey": KEY})
        assert await answering() == [["ann", "cy"]]
        as_released = "UPDATE timeline.temporal_current SET value = value::jsonb - 'choosers' WHERE subject_id = $1"
        await stack.sql.execute(as_released, hook)
        assert await answering() == [["ann", "bo", "cy"]]
        await change("bo", "/other", secret={"signingKey": KEY})
        assert await answering() == [["bo"]]

        async with stack.ctx.writer.locked("acme") as log:
            await choosers.adopt(log, ["bo"], "cy")
        assert await answering() == [["cy"]]
        assert (await tried_out(api, hook))["ok"]
        async with stack.ctx.writer.locked("acme") as log:
            await choosers.pause(log, ["cy"], "ann")
        assert (await answering(), (await api.get(f"destinations/{hook}"))["status"]["state"]) == ([], "paused")
        await change("ann", "/other")
        assert await answering() == [["ann"]]
