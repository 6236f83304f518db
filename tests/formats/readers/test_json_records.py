"""JSON and NDJSON as people save them."""

import gzip
import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

EVENTS = [
    {"id": f"e-{n}", "timestamp": f"2026-01-0{n}T09:30:00.000000Z", "module": "m", "action": 'é "}],{\\'}
    for n in (1, 2, 3)
]
ONE, TWO, THREE = LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
        "\r".join(LINES),
        "".join(LINES),
        f"\ufeff[{ONE}]\n\ufeff[{TWO},{THREE},]",
        json.dumps(EVENTS, indent=2),
        json.dumps({"Records": EVENTS}),
        json.dumps({"items": EVENTS, "cursor": None}, indent=1),
        json.dumps({"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": {}, "items": EVENTS}),
        "\n".join(LINES).replace('"id"', '"ID"').replace('"timestamp"', '"TimeStamp"'),
        "\n".join(LINES).replace("T09:30:00.000000Z", " 10:30:00+0100"),
        gzip.compress(ONE.encode()) + gzip.compress(f"\n{TWO}\n{THREE}".encode()),
    ],
)
def test_every_way_to_save_them_gives_the_same_events(read, content):
    reading = read(content)
    assert (reading.events, reading.said) == (EVENTS, [])


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.text('a é"\\\n\0{}[],😀', max_size=12), st.sampled_from([1, 700, 9000])), min_size=1, max_size=4
    ),
    st.sampled_from([None, 1]),
)
def test_records_of_any_text_and_length_cross_the_buffers_whole(read, texts, indent):
    events = [EVENTS[0] | {"description": text * times} for text, times in texts]
    assert read(json.dumps({"Records": events}, indent=indent, ensure_ascii=False)).events == events


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (f"{ONE}\n{TWO[:-9]}\n{THREE}", "record 2 (line 2): Not valid JSON"),
        (f"{ONE}\n\n7 is prose\n{THREE}", "record 2 (line 3): A record is a JSON object"),
        (f'[{ONE},{{"n": NaN}},{THREE}]', "record 2 (line 1): Not valid JSON: NaN"),
        (f'[{ONE},{{"n": oops}},{THREE}]', "record 2 (line 1): Not valid JSON"),
        (f'{ONE}\n{{"action": "x"}}\n{THREE}', "record 2 (line 2): The record has no module"),
        (f"{ONE}\n{'[' * 50_000}\n{THREE}", "record 2 (line 2): The record nests too deeply"),
        (f"[null,{ONE},{THREE}]", "record 1 (line 1): A record is a JSON object"),
        (f'[{ONE},{{"a": 1 "b": 2}},{THREE}]', "record 2 (line 1): Not valid JSON"),
        (f"[{ONE},{THREE}", "record 3 (line 1): Not valid JSON: the file ends inside"),
        (f"{ONE}\n{TWO.replace('2026-01-02T', '02/01/2026 ')}\n{THREE}", "record 2 (line 2): The time '02/01/2026"),
    ],
    ids=range(10),
)
def test_a_bad_record_is_named_and_costs_only_itself(read, content, place):
    reading = read(content)
    [rejection] = reading.rejections
    assert rejection.startswith(f"Rejected sample, {place}")
    assert reading.events == EVENTS[::2]


def test_ids_come_from_content_and_occurrence(read):
    line = '{"module": "m", "action": "a", "timestamp": "2026-01-05 09:30"}\n'
    digest = "import-0158d85d41d3c2a6636d4118026affbf"  # Stored logs hold such ids, so this must never change.
    assert read(line * 2).each("id") == [f"{digest}-1", f"{digest}-2"]
    assert read('{"Action":"a","id":" ","module":"m","timestamp":1767605400}').each("id") == [f"{digest}-1"]
    [event] = read(line, zone=ZoneInfo("Asia/Tokyo")).events
    assert (event["id"], event["timestamp"]) == (f"{digest}-1", "2026-01-05T00:30:00.000000Z")


def test_content_ids_keep_the_sources_own(read):
    reading = read(f"{ONE}\n{ONE}", content_ids=True)
    assert (len(set(reading.each("id"))), reading.each("originalId")) == (2, ["e-1", "e-1"])


def test_events_without_a_time_are_counted_aloud(read):
    assert read('{"module": "m", "action": "a", "when": 1}').said[0].endswith("the time of their import: 1.")


def test_a_folder_says_what_it_passes_over_and_rejects_what_ought_to_be_a_log(read, tmp_path):
    files = {"a.json": ONE.encode("utf-16"), "b.txt": b"Notes", "c.log": TWO.encode(), "d.json": b"", "e.csv": b"\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    reading = read(tmp_path)
    assert reading.each("id") == ["e-2"]
    assert reading.said == [
        "Rejected a.json: The file is not text in UTF-8. [unknown_format]",
        "Passed over b.txt: not a log in a known format, in UTF-8.",
        "d.json gives no event, since it holds no records.",
        "e.csv gives no event, since it holds no records.",
    ]
    assert "Passed over c.log: not in the --format." in read(tmp_path, format="authlog").said


def test_the_records_before_the_cut_in_an_archive_are_kept(read):
    reading = read(gzip.compress("\n".join(LINES).encode(), compresslevel=0)[:-20])
    assert (reading.events, "cut short" in reading.rejections[-1]) == (EVENTS[:2], True)


def test_the_letter_case_of_an_actors_fields_does_not_change_the_id(read):
    actors = {"id": "u", "ipAddress": "::1"}, {"ID": "u", "IPAddress": "::1"}, {"id": "v", "ipAddress": "::1"}
    ids = [read(json.dumps({"module": "m", "action": "a", "actor": actor})).events[0]["id"] for actor in actors]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("time", "spelling"), [(20260304000000, "%Y%m%d%H%M%S"), ("20260304", None), (1772578800000, "%Y%m%d%H%M%S")]
)
def test_a_date_in_digits_is_in_the_given_zone(read, time, spelling):
    reading = read(json.dumps(EVENTS[0] | {"timestamp": time}), zone=ZoneInfo("Europe/Berlin"), time_format=spelling)
    assert reading.events[0]["timestamp"] == "2026-03-03T23:00:00.000000Z"
