"""What can be read is read, what is damaged is not believed, and what is not understood is refused."""

import base64
import bz2
import gzip
import io
import json
import lzma
import random
import zipfile
from datetime import UTC, datetime

import pytest

from tests.support.logs import GCP, KUBERNETES, OKTA, outcomes, tarred, zipped
from timeline_cli.importers.following.rotation import Text, log_of
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_formats.options import read_networks
from timeline_formats.readers.compression import Corrupt, zstd
from timeline_formats.readers.previews import needs_of
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import EventReader, Stream
from timeline_formats.skips import Skip

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
LOGIN = "Mar  7 13:06:56 web-1 sshd[7]: Accepted password for ada from 203.0.113.9 port 22 ssh2"


def lines(*ids):
    return b"".join(json.dumps(OKTA | {"uuid": str(name)}).encode() + b"\n" for name in ids)


def unnamed(content, written_at=None, **options):
    """What becomes of an object that nobody has named, as in a bucket."""
    stream = Stream("object", io.BytesIO(content), named=False, written_at=written_at)
    return [item.outcome for item in EventReader(Options(**options)).read(stream)]


def brief(results):
    return [result.error_code if isinstance(result, Refusal) else result["id"] for result in results]


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_every_compression_is_read_in_several_members_and_inside_an_archive(compress):
    packed = compress(lines(1, 2)) + bytes(8) + compress(lines(3))
    for content in packed, tarred({"log": packed}), compress(tarred({"log": lines(1, 2, 3)})):
        assert brief(unnamed(content)) == ["1", "2", "3"]


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_no_flipped_bit_changes_a_record_or_goes_unreported(compress):
    first, second, rng = compress(lines(1)), compress(lines(*range(2, 40))), random.Random(7)
    sound = unnamed(first + second)
    for _ in range(40):
        damaged = bytearray(second)
        damaged[rng.randrange(len(second))] ^= 1 << rng.randrange(8)
        results = unnamed(first + bytes(damaged))
        events = [result for result in results if isinstance(result, dict)]
        assert events == sound[: len(events)]
        assert results == sound or (events and isinstance(results[-1], Refusal))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_followed_log_may_be_rotated_into_any_compression_and_is_checked_first(suffix, tmp_path):
    packed = COMPRESSORS[suffix](lines(1, 2))
    assert log_of(tmp_path / f"auth.log.2.{suffix}") == tmp_path / "auth.log"
    assert b"".join(Text(io.BytesIO(packed)).chunks(0)) == lines(1, 2)
    with pytest.raises(Corrupt):
        Text(io.BytesIO(packed[:-3] + bytes(byte ^ 0xFF for byte in packed[-3:])))


@pytest.mark.parametrize("padding", [0, 5 * MIB], ids=["held in memory", "expanded twice"])
def test_a_failed_checksum_stores_nothing_and_a_cut_file_what_it_has(padding):
    text = lines(1) + b" " * padding + lines(2)
    packed = gzip.compress(text)
    assert brief(unnamed(packed)) == ["1", "2"]
    assert brief(unnamed(packed[:-8] + bytes(4) + packed[-4:])) == ["unreadable_file"]
    assert brief(unnamed(packed[:-8])) == ["1", "2", "unreadable_file"]


def test_a_file_that_fails_its_checksum_in_a_zip_costs_only_itself():
    many = lines(*range(100, 900))
    packed = zipped({"a.json": many, "b.json": lines(2)}, zipfile.ZIP_STORED).replace(b'"100"', b'"666"')
    assert brief(unnamed(packed)) == ["unreadable_file", "2"]


@pytest.mark.parametrize("first_line", [b"", lines(1), LOGIN.encode()])
def test_an_object_of_blank_lines_is_refused_before_it_is_expanded(first_line):
    file = io.BytesIO(gzip.compress(first_line + b"\n" * 40 * MIB, 6) * 23)
    results = [item.outcome for item in EventReader(Options(year=2026)).read(Stream("object", file, named=False))]
    assert (brief(results), file.tell() < 50_000) == (["archive_too_large"], True)


def test_a_cut_first_line_costs_only_itself():
    whole = lines(1, 2, 3)
    for cut in range(1, whole.index(b"\n")):
        for content in whole[cut:], gzip.compress(whole[cut:]):
            results = unnamed(content)
            assert (brief(results)[-2:], isinstance(results[0], Refusal)) == (["2", "3"], True), whole[cut:]


def pushed(data):
    message = {"data": data, "messageId": "1", "publishTime": "2026-01-05T09:30:01Z"}
    return {"message": message, "subscription": "projects/shop/subscriptions/audit"}


@pytest.mark.parametrize("format_name", ["gcp", None])
def test_pub_sub_is_unwrapped_and_only_other_logs_are_skipped(format_name):
    def of(value):
        [result] = outcomes(json.dumps(value).encode(), format=format_name)
        return result

    entry = GCP | {"labels": {"note": "???>>>"}}  # Its base64 differs between the two alphabets.
    text = json.dumps(entry).encode()
    for data in base64.b64encode(text).decode(), base64.urlsafe_b64encode(text).decode().rstrip("="):
        assert of(pushed(data)) == of(entry)
        assert of({"receivedMessages": [{"ackId": "a", "message": {"data": data}}]}) == of(entry)
    assert isinstance(of({"insertId": "1", "logName": "projects/shop/logs/stdout", "textPayload": "hi"}), Skip)
    for strange in pushed("!"), pushed(base64.b64encode(b"hello").decode()), pushed(None), {"hello": "world"}:
        assert isinstance(of(strange), Refusal)


def test_a_line_that_is_not_understood_is_refused_and_known_chatter_is_skipped(read):
    known = ["-- Boot 0f3c --", "Mar  7 13:06:57 web-1 -- MARK --", "     at main (app.js:1)", "# A comment"]
    strange = ['203.0.113.9 - ada [07/Mar/2026:13:06:56 +0000] "GET /" 200', "or ada from 203.0.113.9 port 22 ssh2"]
    reading = read("\n".join([LOGIN, *known, *strange, ""]), year=2026)
    assert (reading.tally.accepted, reading.tally.skipped, reading.tally.rejected) == (1, 4, 2)


def test_a_row_above_the_header_is_refused_and_a_title_is_skipped(read):
    row = "2026-03-01T10:00:00Z,crm,export\n"
    tally = read(f"Report,,\n{row}timestamp,module,action\n{row}").tally
    assert (tally.accepted, tally.skipped, tally.rejected) == (1, 1, 1)


@pytest.mark.parametrize(
    ("listed", "proxies", "address"),
    [
        (["192.0.2.1", "198.51.100.7"], "", "198.51.100.7"),
        (["192.0.2.1", "198.51.100.7", "10.0.0.5"], "10.0.0.0/24", "198.51.100.7"),
        (["192.0.2.1", "10.0.0.5", "198.51.100.7"], "10.0.0.0/24", "198.51.100.7"),
        (["10.0.0.4", "10.0.0.5"], "10.0.0.0/24, 2001:db8::1", "10.0.0.4"),
        (["192.0.2.1"] * 40_000 + ["198.51.100.7"], "", "198.51.100.7"),
    ],
    ids=range(5),
)
def test_a_kubernetes_client_cannot_choose_its_address(listed, proxies, address):
    [event] = unnamed(json.dumps(KUBERNETES | {"sourceIPs": listed}).encode(), trusted_proxies=read_networks(proxies))
    assert (event["actor"]["ipAddress"], event["details"]["sourceIPs"][:3]) == (address, listed[:3])


def test_an_objects_time_tells_the_year_only_of_a_log_that_it_follows_closely():
    [event] = unnamed(LOGIN.encode(), datetime(2024, 3, 9, tzinfo=UTC))
    assert event["timestamp"].startswith("2024-03-07")
    assert needs_of(unnamed(LOGIN.encode(), datetime(2024, 11, 9, tzinfo=UTC)), [], 0).needs == ["year"]


@pytest.mark.parametrize("beginning", [f"{LOGIN}\n", "module,action\nbilling,save\n"], ids=["syslog", "csv"])
def test_line_breaks_that_are_compressed_too_little_for_the_limit_on_the_ratio_are_refused(beginning):
    event, refusal = unnamed(gzip.compress(beginning.encode() + b"\n" * 20 * MIB, compresslevel=1), year=2025)
    assert (event["action"] in ("login", "save"), "lines are blank" in refusal.detail) == (True, True)


def test_a_record_with_an_empty_list_is_refused_and_an_empty_page_is_passed_over():
    for record in b'{"user": "ann", "items": []}\n', b'{"events": [ ], "user": "ann"}\n':
        assert brief(unnamed(lines(1) + record + lines(2))) == ["1", "module_and_action_required", "2"]
    for page in b'{"Records": []}', b'{"kind": "EventList", "items": []}', b'{"events": [], "nextToken": "a"}':
        passed_over = []
        assert not list(EventReader(Options(), pass_over=passed_over.append).read(Stream("page", io.BytesIO(page))))
        assert [file.reason for file in passed_over] == ["it holds no records"]
