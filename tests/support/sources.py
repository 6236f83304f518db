"""The steps of managing a source, and CloudTrail files for a bucket."""

import gzip
import json
from datetime import UTC, datetime

from tests.support.buckets import KEYS
from tests.support.stack import eventually


def s3_source(url, bucket, **config):
    config = {"bucket": bucket, "endpoint": url} | config
    return {"name": "Trail", "kind": "s3", "config": config, "secret": KEYS, "pollSeconds": 0.2}


def trail_record(event_id, name="DescribeInstances", source="ec2", time=None):
    return {
        "eventVersion": "1.09",
        "userIdentity": {"type": "IAMUser", "arn": "arn:aws:iam::111122223333:user/mallory", "userName": "mallory"},
        "eventTime": f"{time or datetime.now(UTC):%FT%TZ}",
        "eventSource": f"{source}.amazonaws.com",
        "eventName": name,
        "awsRegion": "eu-west-1",
        "sourceIPAddress": "203.0.113.7",
        "eventID": event_id,
    }


def trail_file(*records):
    """A record may be given as just its id."""
    records = [trail_record(record) if isinstance(record, str) else record for record in records]
    return gzip.compress(json.dumps({"Records": records}).encode())


def trail_key(name, day=None, account="111122223333", region="eu-west-1", kind="CloudTrail"):
    return f"AWSLogs/{account}/{kind}/{region}/{day or datetime.now(UTC):%Y/%m/%d}/{name}.json.gz"


async def add(api, body):
    answer = await api.call("POST", "sources", json={"name": body["kind"]} | body)
    assert answer.status == 201, answer.body
    return answer.json["id"]


async def change(api, source, **changes):
    stored = await api.get(f"sources/{source}")
    body = {
        name: stored[name]
        for name in ("name", "kind", "enabled", "config", "pollSeconds", "since", "silentAfterMinutes")
    }
    answer = await api.call("PUT", f"sources/{source}", json=body | changes)
    assert answer.status == 200, answer.body
    return answer.json


async def status_when(api, source, condition):
    async def reached():
        status = (await api.get(f"sources/{source}"))["status"]
        return condition(status) and status

    return await eventually(reached, 60)


async def backfilled(api, source):
    return await status_when(
        api, source, lambda status: status["backfill"]["done"] and status["lagSeconds"] is not None
    )


async def failing(api, source):
    return (await status_when(api, source, lambda status: status["state"] == "retrying"))["lastError"]


async def tried_out(api, source):
    answer = await api.call("POST", f"sources/{source}/test")
    assert answer.status == 200, answer.body
    return answer.json


async def declared_history(stack):
    """Each stored event's `provenance.history`, by its id."""
    rows = await stack.sql.fetch("SELECT id, provenance FROM timeline.unified_audit_events")
    return {name: json.loads(provenance or "{}").get("history") for name, provenance in rows}
