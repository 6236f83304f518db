"""A Sigma rule means what its author sees: one item of a list, values as they are written, and Sigma 2.1."""

from base64 import b64encode

import pytest

from tests.detection.sigma.test_correlations import correlation, counts, did, step
from tests.detection.sigma.test_detections import matches
from tests.support.alerts import event
from tests.support.rules import alerts_of
from timeline_contracts.anomaly.rules import SigmaFile
from timeline_contracts.errors import Refusal
from timeline_detection.sigma.compiler import compile_rule
from timeline_detection.sigma.documents import heading_of, separate_rules

ABSENT = object()


def written(selection, product="github"):
    """A rule with this selection exactly as it is typed, which a YAML writer would quote."""
    return f"title: T\nlogsource: {{product: {product}}}\ndetection:\n  it: {selection}\n  condition: it\n"


def wide(text):
    return b64encode(text.encode("utf-16le")).decode()


@pytest.mark.parametrize(
    ("selection", "matching", "others"),
    [
        ("{'a[any]': {x: 1, y: 2}}", [[{"x": 0}, {"x": 1, "y": 2}], {"x": 1, "y": 2}], [[{"x": 1}, {"y": 2}], [], "x"]),
        ("{'a[any]': [{x: 1}, {y: 2}]}", [[{"y": 2}]], [[{"y": 1}]]),
        ("{'a[any]': {p: {x: 1}, q: {y: 2}, condition: p and not q}}", [[{"x": 1}, {"y": 2}]], [[{"x": 1, "y": 2}]]),
        ("{'a[any]': {'b[any]': {.|gt: 1, .|lt: 3}, x: 1}}", [[{"b": [0, 2], "x": 1}]], [[{"b": [0, 5], "x": 1}]]),
        ("{'a[any]': {.|fieldref|neq: b}}", [["same", "other"]], [["same"], [], ABSENT]),
        ("{'a[any]': {x: 1, timeline.module: github}}", [[{"x": 1}]], [[{"x": 2}]]),
        ("{'a[all]': {x: 1}}", [[{"x": 1}, {"x": 1}]], [[{"x": 1}, {"x": 2}], [], ABSENT]),
        ("{'a.s[any]': {x|re: ^1}}", ['{"s": [{"x": "1\\ud800"}]}'], ['{"s": [{"x": 1', "[" * 5000, '{"s": []}']),
        ("{a.userName: ann}", [{"username": "ann"}, {"UserName": "ann"}], [{"userName": "bob", "username": "ann"}]),
        ("{a: NO}", ["no", False], ["yes"]),
        ("{a: [on, 012345670123, 1:30, 1_0, 1.10]}", ["on", "012345670123", "1:30", "1_0", "1.10"], ["off", "1"]),
        ("{a: 2012-10-17}", ["2012-10-17"], ["2012"]),
        ("{a|contains: 012345670123}", ["arn:aws:iam::012345670123:root"], ["1402433619"]),
        ("{a|neq: NO}", ["SE"], ["NO"]),
        ("{a|gt: 1.50}", [2], [1.5]),
        ("{'a[any]': {on: 1}}", [{"on": 1}], [{"true": 1}]),
        ("{a|exists: true}", [None, "", [], {}, 0], [ABSENT]),
        ("{a|exists: no}", [ABSENT], [None, "", []]),
        ("{a|utf16le|base64offset|contains: whoami}", [wide("x; whoami /all")], [wide("who am i"), "whoami"]),
        ("{a|utf16le|contains: cmd}", ["c\0m\0d\0"], ["cmd"]),
        ("{a: 'ab*b*ba'}", ["abbba", "ab-b-ba"], ["abba", "aba"]),
    ],
)
def test_what_a_selection_matches(selection, matching, others):
    records = [{"b": "same"} | ({} if value is ABSENT else {"a": value}) for value in matching + others]
    found = [matches(written(selection), record) for record in records]
    assert found == [True] * len(matching) + [False] * len(others)


@pytest.mark.parametrize(
    "selection",
    [
        "{action: ExportAll}",
        "[ExportAll]",
        "{action|cased: export-all}",
        "{action|startswith: ExportA}",
        "{action: 'Export?All'}",
        "{action|contains: t_a}",
        r"{action|re: '^[A-Za-z]+_\S+'}",
        "{outcome: Failed, severity: high}",
    ],
)
def test_a_value_finds_what_ingest_made_of_it(selection):
    text = written(selection, "timeline")
    assert matches(text, {}, action="ExportAll", outcome="failure", severity="error")
    assert not matches(text, {}, action="Import")


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ("{outcome: broken}", "Write success, failure, denied"),
        ("{action|re: ^ExportAll}", "as in export_all"),
        ("{module: timeline.access}", "access log"),
        ("{'a[any]': x}", "write the item's fields"),
        ("{'a[any]': {'b[none]': x}}", "end the name with [any]"),
    ],
)
def test_what_could_never_match_is_refused_with_the_right_spelling(selection, cause):
    with pytest.raises(Refusal) as caught:
        compile_rule(written(selection, "timeline"))
    assert cause in caught.value.detail


def test_generate_stands_at_the_top_of_a_correlation_and_one_that_says_so_is_enough():
    count = "title: {}\ncorrelation: {{type: event_count, rules: a, timespan: 1m, condition: {{gte: 2}}}}\n"
    texts = step("a"), count.format("Loud") + "generate: true\n", count.format("Silent")
    rules, _ = separate_rules(SigmaFile(file=str(number), yaml=text) for number, text in enumerate(texts))
    assert [heading_of(rule.yaml).title for rule in rules] == ["x", "Loud", "Silent"]


async def test_a_range_holds_once_the_count_reaches_it():
    rule = correlation("event_count", "a", "condition: {gt: 2, lte: 4}")
    found = [await counts(rule, did(*((minute, "a") for minute in range(count)))) for count in (2, 3, 4)]
    assert found == [[], [3], [4]]
    with pytest.raises(Refusal, match="can never hold"):
        compile_rule(correlation("event_count", "a", "condition: {gt: 4, lt: 5}").params["yaml"])


async def test_a_count_of_values_says_of_what_and_reads_them_in_any_letter_case():
    rule = correlation("value_count", "a", "group-by: actor, condition: {field: user.name, gte: 2}")
    [alert] = await alerts_of([rule], [event(0, "app:a", details={"user": {"Name": name}}) for name in "xy"])
    assert alert.description.startswith("At least 2 different values of user.name by ann within 10 minutes")


async def test_a_flood_of_one_step_does_not_hide_an_ordered_chain():
    flood = [(0, "b")] * 60, [(1, "a"), (2, "b"), (3, "c")], [(4, "b")] * 60, [(5, "d")]
    events = did(*(pair for part in flood for pair in part))
    assert await counts(correlation("temporal_ordered", "abcd"), events) == [4]
