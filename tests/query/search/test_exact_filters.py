"""A filter that confines somebody matches only what it names, and `==` matches a value character for character."""

from datetime import timedelta

from tests.support.access import holding, viewer
from tests.support.matchable import matchable
from timeline_contracts.filters import EventFilter
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_runtime.auth.viewer_tokens import Viewer
from timeline_search.exact import exact_term
from timeline_search.matcher import matcher
from timeline_search.parser import parse
from timeline_store.log.reader import LogReader


def customer(name, **more):
    said = {"tags": [f"customer:{name}"], "actor": {"id": name, "name": name}, "details": {"customer": name}}
    return said | more


EVENTS = {
    "own": customer("aB3x", description="Paid in full", action="AssumeRole"),
    "case": customer("Ab3X", description="paid in full"),
    "longer": customer("aB3x-corp"),
    "forged": customer("zed", description='tag="customer:aB3x" customer=aB3x actor=aB3x'),
    "nested": {"details": {"customer": {"customer": "aB3x"}}},
    "1.1": customer("1.1"),
    "1.10": customer("1.10"),
    "joined": customer("jos\u00e9"),
    "apart": customer("jose\u0301"),
    "curly": customer("a” OR tag:“b"),
    "straight": customer('a" OR tag:"b'),
    "v6": {"actor": {"ipAddress": "2001:0DB8::1"}, "details": {"peer": "10.1.2.3"}},
}
EXACTLY = {
    'tag="customer:aB3x"': "own",
    "tag:customer:aB3x": "own",
    "tag:(customer:aB3x OR customer:1.1)": "own 1.1",
    "actor:aB3x": "own",
    "actorName:aB3x": "own",
    "customer:aB3x": "own",
    "customer=aB3x": "own",
    "details.customer=1.1": "1.1",
    "customer=jos\u00e9": "joined",
    'tag="customer:a” OR tag:“b"': "curly",
    'tag="customer:a"" OR tag:""b"': "straight",
    "tag:customer:aB*": "own longer",
    "customer:corp*": "",
    "NOT customer!=aB3x": "own",
    "customer:aB3x* -customer=AB3X": "longer",
    "customer:*3* customer!=AB3X": "longer",
    "action:AssumeRole module:Policy": "own",
    "action:Assume* module:POL*": "own",
    "description:Paid": "own",
    '"paid in"': "case",
    "Ab3X": "case",
    "ip:2001:db8::1": "v6",
    "peer:10.0.0.0/8": "v6",
    "sequence:2": "case",
}
FINDS = {
    'customer=="aB3x"': "own",
    "customer==aB3x": "own forged",
    'actor=="Ab3X"': "case",
    'customer=="1.10"': "1.10",
    'customer=="a” OR tag:“b"': "curly",
    "-details.customer==*": "nested v6",
    'sequence=="2"': "case",
    '(paid; description=="Paid in full"': "own",
    exact_term("tag", 'customer:a" OR tag:"b'): "straight",
    exact_term("actorName", "a” OR tag:“b"): "curly",
    '“paid in” "in full”': "own case",
}


async def test_both_evaluators_give_each_exact_search_its_events_and_no_others(stack, api):
    await api.store([event | {"id": name} for name, event in EVENTS.items()])
    events = [matchable(event | {"id": name}, at) for at, (name, event) in enumerate(EVENTS.items(), 1)]
    async with stack.ctx.db.reading() as conn:
        for exact, searches in ((True, EXACTLY), (False, FINDS)):
            for search, expected in searches.items():
                predicate = parse(search, Limits(), exact=exact).predicate
                found = list(filter(matcher(predicate), events))
                assert [event.id for event in found] == expected.split(), search
                in_sql = await LogReader(conn, "acme").matching(predicate, 1, len(events))
                assert in_sql == [event.sequence for event in found], search


async def test_a_viewer_reads_and_learns_nothing_of_a_customer_with_a_similar_name(stack, api):
    await api.store([event | {"id": name} for name, event in EVENTS.items()])
    for wanted in ('tag="customer:aB3x"', "customer:aB3x", {"tags": ["customer:aB3x"]}):
        own = await viewer(stack, api, wanted)
        assert [item["id"] for item in (await own.get("events"))["items"]] == ["own"]
        assert (await own.call("GET", "events/case")).status == 404
        for path, params in [
            ("events", {"search": "customer:ab3 OR actor:ab3y OR action:updat OR paid"}),
            ("aggregate", {"groupBy": "actor,tag,action"}),
            ("fields/values", {"field": "customer"}),
            ("stats", {}),
            ("feed", {}),
        ]:
            told = str(await own.get(path, **params))
            assert not any(other in told for other in ("Ab3X", "corp", "zed", "update")), (path, told)


async def test_words_grant_a_viewer_nothing(stack, api):
    for wanted in ("aB3x", "tag:a OR paid", "description:paid", "10.0.0.0/8", "a->b", "NOT -paid"):
        refused = await api.call("POST", "viewer-tokens", json={"subject": "a", "filter": wanted})
        assert (refused.status, "looks for words" in refused.json["detail"]) == (400, True), wanted
    assert await (await viewer(stack, api, "tag:a -internal")).count() == 0

    expires_at, wanted = now() + timedelta(minutes=5), EventFilter(search="aB3x")
    issued = Viewer(tenant="acme", subject="a", filter=wanted, export=True, expires_at=expires_at)
    assert (await holding(stack, issued.token(stack.ctx.keyring)).call("GET", "events")).status == 401
