"""Archives are read as folders are, within limits."""

import gzip
import io
import json
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile

import pytest

from tests.support.logs import OKTA, tarred, zipped
from timeline_contracts.limits import MIB
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import EventReader, Stream

ONE, TWO, THREE = (json.dumps(OKTA | {"uuid": name}).encode() for name in "123")


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_an_archive_is_a_folder(read, pack):
    inner = zipped({"log": THREE, "log.2.gz": gzip.compress(TWO)})
    reading = read(pack({"a/1.json": ONE, "b.txt": b"Notes", "c.json": b'{"a": ', "d.zip": inner}))
    assert reading.each("id") == ["1", "2", "3"]
    assert [line.split(":")[0] for line in reading.said] == [
        "Passed over sample/b.txt",
        "Rejected sample/c.json, record 1 (line 1)",
    ]


def packed(content, times):
    return packed(zipped({"a": content}), times - 1) if times else content


@pytest.mark.parametrize(
    ("content", "events", "cause"),
    [
        (zipped({"notes.txt": b"Notes"}), 0, "holds no log"),
        (zipped({"a.json": ONE})[:-30], 0, "damaged or cut short"),
        (zipped({"a.json": ONE}, zipfile.ZIP_BZIP2), 0, "other than deflate"),
        (tarred({"a.json": ONE, "b.json": TWO})[:1024], 1, "damaged or cut short"),
        (tarred({"a.json": ONE, "b.json": TWO}).replace(b"b.json", b"c.json"), 1, "damaged or cut short"),
        (packed(ONE, 7), 0, "packed over 6 times"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_named(read, content, events, cause):
    reading = read(content)
    assert (len(reading.events), cause in reading.rejections[-1]) == (events, True)


def endless(head, filler):
    """A gzip stream of two gibibytes, made of one small part many times over."""
    return gzip.compress(head) + gzip.compress(filler * MIB) * 2048


def header(kind):
    entry = tarfile.TarInfo("a.json")
    entry.size, entry.type = 2048 * MIB, kind
    return entry.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    "make",
    [
        lambda: zipped({"a.json.gz": endless(ONE, b" ")}),
        lambda: endless(header(tarfile.REGTYPE), b"\0"),
        lambda: endless(header(tarfile.GNUTYPE_LONGNAME), b"a"),
        lambda: gzip.compress(endless(ONE, b"\n")),
    ],
    ids=range(4),
)
def test_an_archive_that_expands_past_the_limit_is_refused_early_and_in_little_memory(make):
    file = io.BytesIO(make())
    tracemalloc.start()
    try:
        *_, last = EventReader(Options()).read(Stream("sample", file))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (last.outcome.error_code, peak < 16 * MIB, file.tell() < 256 * 1024) == ("archive_too_large", True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on a process's data")
def test_the_command_refuses_such_archives_under_a_cap_on_memory(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.json.gz": endless(ONE, b" ")}))
    (tmp_path / "b.tar.gz").write_bytes(endless(header(tarfile.GNUTYPE_LONGNAME), b"a"))
    capped = ["sh", "-c", f'ulimit -d {256 * 1024} && exec "$@"', "sh", sys.executable, "-m", "timeline_cli"]
    result = subprocess.run([*capped, "import", "--dry-run", tmp_path], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("[archive_too_large]")) == (1, 2), result.stderr


def test_a_lone_gzip_file_that_a_user_imports_may_shrink_as_far_as_it_likes(read):
    assert read(gzip.compress(ONE + b" " * 40 * MIB + TWO)).each("id") == ["1", "2"]
