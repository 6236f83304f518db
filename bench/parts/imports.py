"""Measures how fast CloudTrail is read and mapped, and the import's memory on large files and archives."""

import asyncio
import json
import random
import sys
import tarfile
import time
import uuid
import zipfile
from subprocess import PIPE

from bench.processes import peak_memory
from bench.report import FLAT, Figure
from bench.rig import expect_entries, scaled
from timeline_client.calls.ingest import encode_event
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import EventReader, Stream

MEGABYTES = scaled(100, least=10), scaled(1000, least=30)
RATE_MEGABYTES = scaled(50, least=10)
_CALLS = (
    ("iam", "AttachRolePolicy", "roleName"),
    ("ec2", "DescribeInstanceAttribute", "instanceId"),
    ("s3", "GetBucketPolicy", "bucketName"),
    ("secretsmanager", "GetSecretValue", "secretId"),
)


def trail_record(rng, number):
    service, call, member = rng.choice(_CALLS)
    role, session = f"role-{rng.randrange(20)}", f"user-{rng.randrange(200)}"
    issuer = {"type": "Role", "arn": f"arn:aws:iam::111122223333:role/{role}", "userName": role}
    return {
        "eventVersion": "1.09",
        "userIdentity": {
            "type": "AssumedRole",
            "principalId": f"AROAEXAMPLE:{session}",
            "arn": f"arn:aws:sts::111122223333:assumed-role/{role}/{session}",
            "accountId": "111122223333",
            "accessKeyId": f"ASIA{rng.getrandbits(64):016X}",
            "sessionContext": {"sessionIssuer": issuer, "attributes": {"mfaAuthenticated": "false"}},
        },
        "eventTime": time.strftime("%FT%TZ", time.gmtime(time.time() - 10**6 + number)),
        "eventSource": f"{service}.amazonaws.com",
        "eventName": call,
        "awsRegion": "eu-west-1",
        "sourceIPAddress": f"203.0.113.{rng.randrange(256)}",
        "userAgent": "aws-cli/2.15.0 Python/3.11.6 Linux/6.1.0 exe/x86_64.debian.12 prompt/off",
        "requestParameters": {member: f"example-{rng.randrange(5000)}", "tags": [{"key": "team", "value": role}]},
        "responseElements": None,
        "requestID": str(uuid.UUID(int=rng.getrandbits(128))),
        "eventID": str(uuid.UUID(int=rng.getrandbits(128))),
        "readOnly": not call.startswith("Attach"),
        "eventType": "AwsApiCall",
        "managementEvent": True,
        "recipientAccountId": "111122223333",
        "eventCategory": "Management",
        "tlsDetails": {"tlsVersion": "TLSv1.3", "cipherSuite": "TLS_AES_128_GCM_SHA256"},
    }


def _write_trail(path, megabytes):
    """Write one list of records on one line, which is the hardest layout to stream. Returns their number."""
    rng, count, size = random.Random(0), 0, 0
    with path.open("w") as file:
        while size < megabytes * 10**6:
            size += file.write(("," if count else '{"Records":[') + json.dumps(trail_record(rng, count)))
            count += 1
        file.write("]}")
    return count


def _in_tar(path):
    with tarfile.open(packed := path.with_suffix(".tgz"), "w:gz", compresslevel=1) as archive:
        archive.add(path, path.name)
    return packed


def _in_zip(path):
    with zipfile.ZipFile(packed := path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(path, path.name)
    return packed


_FORMS = {"one JSON file": lambda path: path, "a tar.gz": _in_tar, "a zip": _in_zip}


async def _memory_of_dry_run(path, count):
    command = sys.executable, "-m", "timeline_cli", "import", path, "--dry-run", "--json"
    process = await asyncio.create_subprocess_exec(*map(str, command), stdout=PIPE)
    async with peak_memory(process.pid) as memory:
        printed, _ = await process.communicate()
    if (valid := json.loads(printed)["valid"]) != count:
        raise RuntimeError(f"{count} records were written, and {valid} read")
    return memory[process.pid]


async def _rates(rig, path):
    count = _write_trail(path, RATE_MEGABYTES)
    started = time.perf_counter()
    with path.open("rb") as file:
        events = [encode_event(item.outcome) for item in EventReader(Options()).read(Stream(path.name, file))]
    reading = time.perf_counter() - started
    async with rig.database() as (conn, environment), rig.service("ingest", environment) as ingest:
        storing = await rig.post_batches(ingest, events)
        await expect_entries(conn, count)
    return count / reading, count / storing


async def measure(rig):
    path = rig.folder / "trail.json"
    read, stored = await _rates(rig, path)
    yield Figure("Reading and mapping CloudTrail", f"{read:,.0f} events/s", read / stored, "storing it", at_least=1)

    peaks = {form: [] for form in _FORMS}
    for megabytes in MEGABYTES:
        count = _write_trail(path, megabytes)
        for form, pack in _FORMS.items():
            peaks[form].append(await _memory_of_dry_run(pack(path), count))
    for file in rig.folder.glob("trail.*"):
        file.unlink()
    for form, (small, large) in peaks.items():
        work = f"Memory of reading {MEGABYTES[1]:,} MB in {form}"
        yield Figure(work, f"{large:.0f} MiB", large / small, f"for {MEGABYTES[0]:,} MB", at_most=FLAT)
