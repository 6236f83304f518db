"""What a Sigma detection matches, and what is refused by name."""

import pytest

from tests.support.rules import rule_events, sigma
from timeline_contracts.anomaly.rules import SigmaFile
from timeline_contracts.errors import Refusal
from timeline_detection.index import RuleIndex
from timeline_detection.sigma.compiler import compile_rule
from timeline_detection.sigma.documents import heading_of, separate_rules
from timeline_search.scope import Scope


def candidates(index, event):
    return index.table(event).candidates(Scope(event))


def matches(text, details, module="github", **more):
    [event] = rule_events([{"module": module, "details": details} | more])
    return bool(RuleIndex([compile_rule(text).steps[0].predicate]).matching(event))


@pytest.mark.parametrize(
    ("selection", "matching", "others"),
    [
        ("a: Émile", ["éMILE", ["x", "émile"]], ["émiles", None]),
        ("a|cased: Ab", ["Ab"], ["ab"]),
        ("a: [x, 'y*z', 'p?']", ["X", "y\nz", "pq"], ["p", "xy"]),
        (r"a: 'x\*'", ["x*"], ["xy"]),
        ("a: 403", [403, "403"], [4030]),
        ("a: true", [True, "true"], [False]),
        ("a: ''", [""], ["x", None]),
        ("a: null", [None], ["", {"b": 1}]),
        ("a: '*'", ["", {"b": 1}], [None]),
        ("a|exists: true", [None, 0], []),
        ("a|neq: [x, y]", ["z"], ["x", "y"]),
        ("a|startswith: ab", ["ABc"], ["cab"]),
        ("a|endswith: ab", ["cab"], ["abc"]),
        ("a|contains|all: [b, c]", ["abc", {"x": ["b"], "y": {"z": "c"}}], ["ab", {"b": "c"}]),
        ("a|re: '^a+b?$'", ["aab"], ["AAB", "aac"]),
        ("a|re|i: '(a+)+$'", ["A"], ["a" * 5000 + "!"]),
        ("a|cidr: 10.0.0.0/8", ["10.2.3.4"], ["110.2.3.4", "name"]),
        ("a|cidr: '2001:db8::/32'", ["2001:DB8:0::1"], ["2001:db9::1"]),
        ("a|gte: 5", [5, "10", 5.5], [4.9, "five"]),
        ("a|lt: 0.5", [0], [0.5]),
        ("a|base64: hi", ["aGk="], ["hi"]),
        ("a|base64offset|contains: secret", ["eHNlY3JldHg=", "eHhzZWNyZXR4"], ["secret"]),
        ("a|windash|contains: ' -f'", ["rm /f"], ["rm f"]),
        ("a|fieldref: b", ["Same"], ["other"]),
        ("a|fieldref|startswith: b", ["same again"], ["the same"]),
        ("a.x.y: 1", [{"x": [{"y": 2}, {"y": 1}]}], [{"x": 1}]),
        ("'a.\"x.y\"': 1", [{"x.y": 1}], [{"x": {"y": 1}}]),
        ("[needle, 'p*n']", [{"deep": ["a NEEDLE b"]}, "a pin"], ["hay"]),
        ("[{a: x}, {a: y, b: other}]", ["x"], ["y"]),
    ],
)
def test_values_and_modifiers(selection, matching, others):
    text = sigma(selection, product="github")
    found = [
        matches(text, {"a": value, "b": "same"}, action="x", id="1", module="github") for value in matching + others
    ]
    assert found == [True] * len(matching) + [False] * len(others)


def test_conditions():
    others = {"not_b": {"b": 1}, "not_c": {"c": 1}}
    records = [{"a": 1}, {"a": 1, "b": 1}, {"a": 1, "b": 1, "c": 1}, {"c": 1}, {}]
    for condition, expected in {
        "it and not 1 of not_*": "10000",
        "it and not all of not_*": "11000",
        "all of them": "00100",
        "1 of them": "11110",
        "not_c or it and not not_b": "10110",
        "(not_c or it) and not not_b": "10010",
        "not it": "00011",
    }.items():
        text = sigma("a: 1", condition, others=others)
        assert "".join(str(int(matches(text, record))) for record in records) == expected, condition


def test_the_logsource_picks_the_events_and_the_names_of_their_fields():
    aws = sigma("{eventName: X, status: success, timeline.actor: ann}", product="aws")
    about = {"outcome": "success", "actor": "ann"}
    assert [matches(aws, {"eventName": "X"}, module, **about) for module in ("aws.s3", "okta")] == [True, False]
    own = sigma("{action: refund, amount|gt: 100, ip|cidr: 192.0.2.0/24}", product="timeline")
    assert matches(own, {"amount": 101}, "shop", action="refund", actor={"id": "a", "ipAddress": "192.0.2.1"})
    assert not matches(sigma("id: '*'", product="timeline"), {}, system=True)
    pod = {
        "volumes": [{"hostPath": {"path": "/"}}],
        "containers": [{"securityContext": {"capabilities": {"add": ["A"]}}}],
    }
    hardened = {"volumes": [{"emptyDir": {}}], "containers": [{"securityContext": {"capabilities": {"drop": ["ALL"]}}}]}
    for selection in "hostPath: '*'", "capabilities: '*'":
        text = sigma(selection, product="kubernetes")
        specs = pod, {"template": {"spec": pod}}, hardened
        assert [matches(text, {"requestObject": {"spec": spec}}, "kubernetes") for spec in specs] == [True, True, False]
    record = {"objectRef": {"apiGroup": "apps"}, "annotations": {"authorization.k8s.io/decision": "allow"}}
    for selection in "apiGroup: apps", "responseStatus.code: ALLOW", "annotations.authorization.k8s.io/decision: allow":
        assert matches(sigma(selection, product="kubernetes"), record, "kubernetes"), selection


BASE = sigma("a: 1", name="base") + "---\ntitle: C\ncorrelation: "
LAUGHS = "".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 9 if n else 'x'}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (sigma("a: 1", product="windows"), "product 'windows' is not supported"),
        (sigma("eventtype: x", product="okta"), "Did you mean eventType?"),
        (sigma("hostNetwork: true", product="kubernetes"), "no field 'hostNetwork'"),
        (sigma("'a[0].b': 1"), "a list means any item"),
        (sigma("a|expand: '%admins%'"), "modifier expand"),
        (sigma("a|hour: 3"), "modifier hour"),
        (sigma("a|sounds: x"), "sounds"),
        (sigma(r"a|re: '(a)\1'"), "Regular expression"),
        (sigma("a: 1", "it | count() > 5"), "pipe syntax"),
        (sigma("a: 1", "missing"), "missing"),
        (sigma("a: 1", "1 of none*"), "none*"),
        (sigma("a: 1", "(" * 9 + "it" + ")" * 9), "levels of brackets"),
        (sigma("a: 1", others={"timeframe": "5m"}), "timeframe"),
        (sigma("a: 1", level="grave"), "'grave'"),
        (sigma("a: 1", id="7"), "not a UUID"),
        (sigma("a: 1", timeline={"first_seen": "a"}), "timeline.first_seen"),
        (sigma("a: 1") + "title: U\n", "'title' stands twice"),
        (sigma("a: 1") + "---\n" + sigma("a: 2"), "holds 2 rules"),
        (BASE + "{type: value_sum, rules: base, timespan: 1m, condition: {gte: 1, field: a}}", "value_sum"),
        (BASE + "{type: event_count, rules: base, timespan: 1m, condition: {lt: 3}}", "condition lt"),
        (BASE + "{type: event_count, rules: base, timespan: 1M, condition: {gte: 3}}", "timespan '1M'"),
        (BASE + "{type: event_count, rules: base, timespan: 1m, condition: {gt: 1000}}", "not 1,001"),
        (BASE + "{type: temporal, rules: [base, other], timespan: 1m}", "'other', which was not given"),
        (sigma("verb: create", product="kubernetes", timeline={"first-seen": "hostPath"}), "several paths"),
        (LAUGHS, "with its aliases"),
        ("a: &a [*a]", "alias 'a'"),
        ("[" * 20 + "]" * 20, "levels deep"),
        ("a: " + "b" * 40_000, "32,768 characters"),
        ("a: !!python/object/apply:os.getcwd []", "cannot be read"),
        ("title: T\n\tx: 1", "line 2"),
        ("- a", "a YAML mapping"),
        ("title: T\nlogsource: {product: github}\ndetection: 5", "not valid Sigma"),
    ],
    ids=lambda value: value[:30] if len(value) < 45 else "",
)
def test_what_is_not_supported_is_refused_by_name(text, cause):
    with pytest.raises(Refusal) as caught:
        compile_rule(text)
    assert (caught.value.error_code, cause in caught.value.detail) == ("invalid_sigma", True), caught.value.detail


def test_files_are_cut_into_rules_and_a_correlation_takes_its_rules_along():
    count = (
        "title: {}\ncorrelation: {{type: event_count, rules: {}, timespan: 1m, condition: {{gte: 2}}, generate: {}}}"
    )
    files = {
        "two.yml": "\ufeff# é😀\r\n"
        + sigma("a: é", title="A", name="a")
        + "---\n"
        + sigma("a: 2", title="B", name="b")
        + "---",
        "silent.yml": count.format("Many A", "a", "false"),
        "loud.yml": count.format("Many B", "b", "true"),
        "again.yml": sigma("a: 3", title="B"),
        "empty.yml": "# Nothing.\n",
    }
    rules, unsupported = separate_rules(SigmaFile(file=name, yaml=text) for name, text in files.items())
    assert [(heading_of(rule.yaml).title, compile_rule(rule.yaml).kind) for rule in rules] == [
        ("B", "match"),
        ("Many A", "event_count"),
        ("Many B", "event_count"),
    ]
    assert [(refused.file, refused.reason[-12:]) for refused in unsupported] == [
        ("empty.yml", "lds no rule."),
        ("again.yml", " in two.yml."),
    ]


def test_a_rule_is_not_filed_under_a_value_that_most_events_have():
    texts = [sigma(f"{{eventSource: service{n % 5}, eventName: Call{n}}}", product="aws") for n in range(20)]
    texts.append(sigma("{eventSource: service1, userIdentity.type: AssumedRole}", product="aws"))
    index = RuleIndex([compile_rule(text).steps[0].predicate for text in texts])
    details = {"eventSource": "service2", "eventName": "Call2", "userIdentity": {"type": "AssumedRole"}}
    assert candidates(index, *rule_events([{"module": "aws.s3", "details": details}])) == [2]


def test_an_event_meets_only_the_rules_that_could_match_it():
    texts = [sigma(f"{{eventSource: s3, eventName: Call{n}, userAgent|contains: x}}", product="aws") for n in range(50)]
    texts += [sigma("userAgent|contains: x", product=product) for product in ("aws", "kubernetes")]
    index = RuleIndex([compile_rule(text).steps[0].predicate for text in texts])
    details = {"eventSource": "s3", "eventName": "CALL7"}
    aws, other = rule_events([{"module": module, "details": details} for module in ("aws.s3", "shop")])
    assert (candidates(index, aws), index.matching(aws), candidates(index, other)) == ([7, 50], [], [])
