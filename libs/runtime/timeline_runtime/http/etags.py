"""Entity tags, so that two people who edit one thing do not overwrite each other."""

import hashlib
from typing import TypeVar

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_contracts.wire import Editable, Wire
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response

E = TypeVar("E", bound=Editable)


def _etag(thing: Editable) -> str:
    return f'"{hashlib.sha256(thing.model_dump_json(exclude={"etag"}).encode()).hexdigest()[:32]}"'


def tagged(thing: E) -> E:
    """Give the thing with its `etag` filled in, as an item of a list."""
    return thing.model_copy(update={"etag": _etag(thing)})


def tagged_response(thing: Editable, status: int = 200) -> web.Response:
    """Answer with the thing, and with its tag both in the body and as the `ETag` header."""
    return response_with_tag(shown := tagged(thing), shown.etag, status)


def response_with_tag(answer: Wire, etag: str | None, status: int = 200) -> web.Response:
    """Answer with a given `ETag` header, for an answer that has more in it than what its tag is of."""
    response = json_response(answer, status)
    response.headers["ETag"] = str(etag)
    return response


def refuse_if_stale(call: Call, current: Editable) -> None:
    """Raise 412 if the request's `If-Match` names another version. Read `current` under the lock that the edit holds.

    A weak tag counts too, because a proxy that compresses an answer weakens its tag.
    """
    if "If-Match" not in call.request.headers:
        return
    offered = {tag.value for tag in call.request.if_match or ()}
    if offered.isdisjoint(("*", _etag(current).strip('"'))):
        detail = "Someone has changed this since you read it. Load it again, and repeat your change."
        raise Refusal(412, "changed_meanwhile", detail)
