"""Every route of the real table is guarded, keeps tenants apart, and answers as /openapi.json says.

A new route needs a sample, and no change here: see samples/__init__.py.
"""

import re
from collections import defaultdict
from fnmatch import fnmatch
from typing import Any, NamedTuple
from urllib.parse import quote

import pytest

from tests.runtime.samples import APPEND, OPERATE, SECRET, Sample, areas
from tests.runtime.samples.logs import UPLOAD
from tests.runtime.schemas import assert_conforms, resolve
from timeline_contracts.answers import Problem
from timeline_contracts.scopes import ALL, OPERATOR
from timeline_runtime.http.routes import Route


def name(route):
    return f"{route.method} {route.path}"


class Case(NamedTuple):
    route: Route
    sample: Sample
    area: Any

    def __repr__(self):
        return name(self.route)

    @property
    def of_a_tenant(self):
        return bool(self.sample.scopes) and self.sample.scopes != OPERATE

    async def send(self, api, headers=None, **more):
        path = self.route.path.format_map({key: quote(str(value), safe="") for key, value in self.sample.path.items()})
        request = {"params": self.sample.query | more, "json": self.sample.body, "headers": headers}
        return await api.call(self.route.method, path, allow_redirects=False, **request)

    def assert_problem(self, answer, status, code):
        assert answer.status == status, (self, answer.body)
        assert answer.headers["Content-Type"] == "application/problem+json", self
        assert re.fullmatch(code, Problem.model_validate_json(answer.body).error_code), (self, answer.body)


def cases(stack, planted=None):
    """Each route with its sample, those that only read first. `planted` has the ids of each area."""
    found = {}
    for area in areas():
        for key, sample in area.samples((planted or {}).get(area, defaultdict(lambda: "x"))).items():
            assert key not in found, f"{key} has a sample in two areas"
            found[key] = sample, area
    missing = [
        f'    "{name(route)}": Sample(<scopes>, path={dict.fromkeys(route.path_names, "...")}),'
        for route in stack.routes
        if name(route) not in found or found[name(route)][0].path.keys() != set(route.path_names)
    ]
    if missing:
        where = "`samples` in tests/runtime/samples/<area>.py, as that folder's __init__.py describes"
        pytest.fail("\n".join([f"Add these to {where}:", *missing]), pytrace=False)
    assert found.keys() == set(map(name, stack.routes)), "a sample names no route"
    return sorted((Case(route, *found[name(route)]) for route in stack.routes), key=lambda c: c.route.method != "GET")


def guarded(stack):
    return [case for case in cases(stack) if case.sample.scopes]


async def plant(stack, api, broker, chosen):
    return {
        area: {"tenant": api.tenant} | (await area.plant(stack, api, broker) if hasattr(area, "plant") else {})
        for area in chosen
    }


async def test_every_route_needs_a_credential_but_for_reads_outside_the_api(stack, api):
    for case in cases(stack):
        if not case.sample.scopes:
            assert case.route.method == "GET" or case.route.path.startswith("/auth/"), case
            assert not case.route.path.startswith("/api/"), case
            continue
        code = "audit_ingest_unauthenticated" if case.sample.scopes in (APPEND, UPLOAD) else "unauthenticated"
        for authorization in (None, "Bearer x.y.z", f"Basic {api.token}"):
            answer = await case.send(api, headers={"Authorization": authorization})
            case.assert_problem(answer, 401, code)
            assert answer.headers["WWW-Authenticate"] == "Bearer"


async def test_every_route_needs_its_scopes_and_no_others_stand_in(stack):
    for case in guarded(stack):
        enough = case.sample.scopes
        code = "audit_ingest_scope_required" if enough in (APPEND, UPLOAD) else "scope_required"
        for scopes in (set(), *({scope} for scope in ALL), *enough, set(ALL).difference(*enough)):
            answer = await case.send(stack.api("acme", scopes))
            if any(scopes >= needed for needed in enough):
                assert answer.status not in (401, 403), (case, scopes)
            else:
                case.assert_problem(answer, 403, code)


async def test_no_route_shows_or_changes_anything_of_another_tenant(stack, api, broker):
    owner = stack.api("globex")
    planted = await plant(stack, owner, broker, areas())
    await api.store([{"correlationId": "own"}] * 2)
    walk = [case for case in cases(stack, planted) if case.sample.scopes != OPERATE]
    walk = [case for case in walk if not case.sample.needs_provider]
    # A short id would turn up by chance.
    traces = {SECRET, owner.tenant} | {
        str(value) for ids in planted.values() for value in ids.values() if str(value)[11:]
    }

    def shown(answer):
        return {trace for trace in traces if trace.encode() in answer.body}

    reads = [case for case in walk if case.of_a_tenant and case.route.method == "GET"]
    before = [await case.send(owner) for case in reads]
    revealing = {case.area for case, answer in zip(reads, before, strict=True) if shown(answer)}
    assert revealing == {case.area for case in reads}, "plant SECRET where the area's reads show it to its owner"

    written = set()
    for case in walk:
        answer = await case.send(api)
        sent = {trace for trace in traces if trace in repr(case.sample)}
        if case.route.method != "GET" and answer.status < 400:
            written |= sent
        assert shown(answer) <= sent | written, case
        if case.sample.stranger:
            assert answer.status == case.sample.stranger, (case, answer.body)
        elif case.of_a_tenant and case.route.path_names:
            case.assert_problem(answer, 404, r"(?!route_)\w+")
        else:
            assert answer.status < 400, (case, answer.body)
        if case.of_a_tenant:
            case.assert_problem(await case.send(api, tenantId=owner.tenant), 403, "tenant_claim_mismatch")
            case.assert_problem(await case.send(stack.api(None)), 403, "tenant_required")
    for case, earlier in zip(reads, before, strict=True):
        answer = await case.send(owner)
        assert answer.status == earlier.status, case
        assert case.sample.varies or answer.body == earlier.body, case


async def test_every_sample_succeeds_and_is_answered_as_the_description_says(stack, api, broker):
    document = await api.get("/openapi.json")
    planted = await plant(stack, api, broker, areas())
    for number, (case, blank) in enumerate(zip(cases(stack, planted), cases(stack), strict=True)):
        route, caller = case.route, api
        if case.sample.needs_provider:
            continue
        if route.method != "GET" and case.sample != blank.sample:
            caller = stack.api(f"own-{number}")
            case = cases(stack, await plant(stack, caller, broker, [case.area]))[number]
        if case.sample.scopes == OPERATE:
            caller = stack.api(None, [OPERATOR])
        answer = await case.send(caller, headers=None if case.sample.scopes else {"Authorization": None})
        assert answer.status < 400, (case, answer.body)
        content = document["paths"][route.path][route.method.lower()]["responses"][str(answer.status)].get("content")
        if content is None:
            assert answer.body == b"", case
            continue
        media = answer.headers["Content-Type"].partition(";")[0]
        described = [media_type for pattern, media_type in content.items() if fnmatch(media, pattern)]
        assert described, (case, media)
        if schema := described[0].get("schema"):
            assert_conforms(answer.json, schema, document, name(route))
            route.answers[answer.status].model_validate_json(answer.body, strict=True)


async def test_the_description_has_every_route_and_exactly_the_parameters_that_are_accepted(stack, api):
    answer = await api.call("GET", "/openapi.json", headers={"Authorization": None})
    references = re.findall(r'"\$ref":"([^"]+)"', answer.body.decode())
    document = answer.json
    assert references
    assert all(resolve(reference, document) for reference in references)
    for case in cases(stack):
        route = case.route
        operation = document["paths"][route.path][route.method.lower()]
        assert operation["summary"], case
        ways = [frozenset(way["bearer"]) for way in operation["security"] if "bearer" in way]
        assert set(ways) == set(map(frozenset, case.sample.scopes)), case
        if route.scopes:
            refusal = await case.send(api, colour="red")
            case.assert_problem(refusal, 400, "unknown_parameter")
            accepted = refusal.json["accepted"] + route.path_names
            assert sorted(parameter["name"] for parameter in operation["parameters"]) == sorted(accepted), case


@pytest.mark.parametrize(("method", "path", "status"), [("GET", "/nowhere", 404), ("DELETE", "events/x", 405)])
async def test_a_request_for_no_route_gets_a_problem_too(api, method, path, status):
    assert Problem.model_validate_json((await api.call(method, path)).body).status == status
