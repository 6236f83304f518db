"""A log that is posted in pieces, and what the route refuses."""

import gzip
import json

import pytest

from tests.formats.hosts.test_programs import CLOSED, FAILED, FAILED_PAM, GIVES_UP, PAM_ERROR, SUDO
from tests.support.client_commands import invoke
from tests.support.logs import OKTA, syslog, zipped
from timeline_client import Client, Refusal

LINES = syslog(
    *(f"sshd[1]: {text}" for text in (FAILED, FAILED, GIVES_UP, CLOSED)),
    *(f"sshd[2]: {text}" for text in (PAM_ERROR, FAILED_PAM, CLOSED)),
    *(f"sshd[3]: {text}" for text in (GIVES_UP, CLOSED)),
    f"sshd[4]: {CLOSED}",
    f"sshd[5]: message repeated 3 times: [ {FAILED}]",
    SUDO,
    f"{SUDO} ; EXIT=0",
).splitlines(keepends=True)
EVENTS = 2 + 1 + 1 + 1 + 3 + 1


async def ship(api, first, last):
    """As Fluent Bit does."""
    records = [{"date": 1767605400.5, "log": LINES[at], "offset": at * 100} for at in range(len(LINES))[first:last]]
    body = gzip.compress("\n".join(map(json.dumps, records)).encode())
    answer = await api.call("POST", "ingest/authlog", data=body, headers={"Content-Encoding": "gzip"})
    assert (answer.status, answer.json["rejected"]) == (202, [])
    return answer.json["accepted"]


async def test_a_log_counts_the_same_wherever_it_is_split_and_a_retry_adds_nothing(stack):
    for size in 1, 2, 3, 5, len(LINES):
        api = stack.api(f"by-{size}")
        accepted = [[await ship(api, at, at + size) for _ in range(2)] for at in range(0, len(LINES), size)]
        assert [sum(counts) for counts in zip(*accepted, strict=True)] == [EVENTS, 0]
        assert [await ship(api, 1, 2), await ship(api, 0, 4), await api.count()] == [0, 0, EVENTS]


async def test_plain_pieces_are_told_apart_by_their_position_and_an_import_repeats_neither(api):
    async with Client(api.url, api.token) as client:
        receipts = [await client.ingest_log("authlog", LINES[0].encode(), position=at) for at in (0, 100, 0, 100)]
        assert [receipt.accepted for receipt in receipts] == [1, 1, 0, 0]
        receipt = await client.ingest_log("authlog", LINES[3].encode(), position=300)
        assert (receipt.accepted, receipt.skipped) == (0, 1)
    assert (await invoke("import", "-", api=api, stdin=LINES[0])).stdout.startswith("0 accepted, 1 duplicates")


async def test_the_options_are_those_of_an_import_and_a_fault_is_named(api):
    async with Client(api.url, api.token) as client:
        options = {"module": "billing", "columns": {"action": "Op", "timestamp": "When"}, "timezone": "Asia/Tokyo"}
        table = b"When;Op\n05/01/2026;save\nnever;save"
        receipt = await client.ingest_log("csv", table, time_format="%d/%m/%Y", **options)
        assert (receipt.accepted, receipt.rejected[0].index, receipt.rejected[0].detail[:8]) == (1, 1, "line 3: ")
        assert (await api.get("events"))["items"][0]["timestamp"] == "2026-01-04T15:00:00.000000Z"

        undated = f"Jan  5 09:30:00 a sshd[1]: {FAILED}\n".encode()
        for name, body, options, code in (
            ("syslog", undated, {}, "unknown_format"),
            ("authlog", undated, {}, "year_required"),
            ("authlog", undated, {"timezone": "Europe"}, "invalid_parameter"),
            ("okta", b"", {}, "invalid_body"),
            ("okta", b"{", {}, "invalid_json"),
            ("auto", json.dumps(OKTA).encode("utf-16"), {}, "unknown_format"),
            ("okta", zipped({"a.json": b" " * 2**25}), {}, "batch_too_large"),
        ):
            with pytest.raises(Refusal) as refusal:
                await client.ingest_log(name, body, **options)
            assert refusal.value.error_code == code


async def test_a_connection_whose_last_line_names_no_user_counts_once_wherever_it_is_split(stack):
    lines = syslog(
        "sshd[1]: Invalid user admin from 192.0.2.1 port 4001",
        "sshd[2]: Invalid user oracle from 192.0.2.2",
        "sshd[3]: Failed publickey for ann from 192.0.2.3 port 4003 ssh2: RSA SHA256:x",
        "sshd[4]: Invalid user test from 192.0.2.4",
        "sshd[4]: Failed password for invalid user test from 192.0.2.4 port 4004 ssh2",
        "sshd[3]: Accepted password for ann from 192.0.2.3 port 4003 ssh2",
        "sshd[1]: fatal: Timeout before authentication for 192.0.2.1 port 4001",
        "sshd[2]: Received disconnect from 192.0.2.2: 11: Bye Bye [preauth]",
        "sshd[2]: Disconnected from 192.0.2.2 [preauth]",
        "sshd[4]: Connection closed by 192.0.2.4 [preauth]",
        "sshd[3]: Connection closed by 192.0.2.9 [preauth]",  # A scanner, whose process has the id again.
    ).splitlines(keepends=True)
    for size in 1, 4:
        api = stack.api(f"by-{size}")
        for at in sorted([*range(0, len(lines), size)] * 2):
            answer = await api.call("POST", f"ingest/authlog?position={at}", data="".join(lines[at : at + size]))
            assert (answer.status, answer.json["rejected"]) == (202, [])
        failed = [event["actor"]["id"] for event in (await api.get("events"))["items"] if event["outcome"] == "failure"]
        assert sorted(failed) == ["admin", "oracle", "test"]
    assert (await invoke("import", "-", api=api, stdin="".join(lines))).stdout.startswith("0 accepted, 4 duplicates")
