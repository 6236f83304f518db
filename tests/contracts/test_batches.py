"""One bad event in a body costs only itself."""

import pytest

from timeline_contracts.batches import as_sent, parsed, split_batch
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import Limits

GOOD, VALUE = rb'{"text": "a \"],[{\\", "list": [1, [2]]}', {"text": 'a "],[{\\', "list": [1, [2]]}
FAULTS = {
    "nan": (b'{"x": NaN}', "invalid_json"),
    "latin-1": (b'{"x": "\xe9"}', "invalid_json"),
    "exponent": (b'{"x": 1e99999999999999999999}', "invalid_json"),
    "deep": (b'{"x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}", "event_too_deep"),
}


def result(item):
    try:
        return parsed(item)
    except Refusal as refusal:
        return refusal.error_code


def results(body):
    return [result(item) for item in split_batch(body, Limits(max_batch_events=3))]


@pytest.mark.parametrize(
    "form", [b"[%b,%b]", b"\xef\xbb\xbf [\n%b,\n%b\n]\n", b"%b\n%b", b"\xef\xbb\xbf%b\r\n\r\n%b\r\n"]
)
def test_arrays_and_lines_give_the_same_events_however_they_were_saved(form):
    assert results(form % (GOOD, GOOD)) == [VALUE, VALUE]


def test_one_object_is_a_batch_of_one_and_an_empty_array_of_none():
    assert (results(b'{\n  "a": 1\n}'), results(b"[]")) == ([{"a": 1}], [])


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("form", [b"[%b,%b,%b]", b"%b\n%b\n%b\n"])
def test_a_bad_element_leaves_its_neighbours(form, fault):
    bad, code = FAULTS[fault]
    body = form % (GOOD, bad, GOOD)
    assert results(body) == [VALUE, code, VALUE]
    assert as_sent(body, split_batch(body, Limits())) == [GOOD, bad, GOOD]


def test_lines_cut_short_lose_only_the_last():
    assert results(GOOD + b"\n" + GOOD[:12]) == [VALUE, "invalid_json"]


def test_an_array_cut_anywhere_is_refused_whole():
    body = b"[%b,%b]" % (GOOD, GOOD)
    for end in range(len(body)):
        with pytest.raises(Refusal, match=r"empty|cut short"):
            results(body[:end])


def test_the_lines_of_a_faulty_indented_object_are_not_taken_for_events():
    with pytest.raises(Refusal, match="NaN"):
        results(b'{\n"x": NaN, "details":\n{"module": "m", "action": "a"}\n}')


@pytest.mark.parametrize("body", [b"[{},{},{},{}]", b"[{},NaN,{},{}]", b"{}\n" * 4])
def test_too_many_events_are_refused_naming_the_setting(body):
    with pytest.raises(Refusal, match="TIMELINE_MAX_BATCH_EVENTS") as caught:
        results(body)
    assert caught.value.status == 413
