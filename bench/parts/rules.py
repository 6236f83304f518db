"""Measures whether Sigma rules keep up with ingest on CloudTrail records, and what ten times the rules cost."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

from bench.progress import rate_until
from bench.report import Figure
from bench.rig import TENANT, scaled
from tests.support.stack import SHARED
from timeline_client import Client
from timeline_detection.packs import pack_rules
from timeline_formats.sources import cloudtrail
from timeline_store.eventing.positions import ANOMALY, position_of

PUBLISHED = SHARED / "data/sigma-rules"
_CALLS = {
    "s3": "GetObject PutObject ListObjects HeadBucket GetBucketAcl",
    "ec2": "DescribeInstances DescribeVolumes CreateTags RunInstances DescribeSecurityGroups",
    "sts": "AssumeRole GetCallerIdentity",
    "kms": "Decrypt GenerateDataKey",
    "iam": "GetRole ListRoles GetPolicy",
    "lambda": "Invoke UpdateFunctionCode20150331v2",
    "ssm": "GetParameter UpdateInstanceInformation",
}


def cloudtrail_events(count):
    """Yield a day of routine calls by 200 roles, as JSON texts."""
    dice, now = random.Random(18), datetime.now(UTC)
    calls = [(service, name) for service, names in _CALLS.items() for name in names.split()]
    for number in range(count):
        (service, name), role = dice.choice(calls), dice.randrange(200)
        issuer = {"type": "Role", "arn": f"arn:aws:iam::111122223333:role/app-{role}", "userName": f"app-{role}"}
        record = {
            "eventVersion": "1.09",
            "eventID": str(uuid.UUID(int=dice.getrandbits(128))),
            "eventTime": f"{now - timedelta(days=1 - number / count):%FT%TZ}",
            "eventSource": f"{service}.amazonaws.com",
            "eventName": name,
            "eventType": "AwsApiCall",
            "awsRegion": "eu-west-1",
            "sourceIPAddress": f"203.0.113.{role}",
            "userAgent": "aws-sdk-go-v2/1.30.3 os/linux lang/go#1.22",
            "userIdentity": {
                "type": "AssumedRole",
                "arn": f"arn:aws:sts::111122223333:assumed-role/app-{role}/session",
                "accountId": "111122223333",
                "sessionContext": {"sessionIssuer": issuer, "attributes": {"mfaAuthenticated": "false"}},
            },
            "requestParameters": {"name": f"thing-{dice.randrange(5000)}", "maxResults": 100},
            "responseElements": None,
            "requestID": str(uuid.UUID(int=dice.getrandbits(128))),
            "readOnly": True,
            "recipientAccountId": "111122223333",
        }
        yield json.dumps(cloudtrail.to_event(record)).encode()


def made_rules(count):
    """Return rules in the shape that published ones have. One in twenty is about a call that the events make."""
    rules = {}
    for number in range(count):
        service = list(_CALLS)[number % len(_CALLS)]
        name = f"Call{number}" if number % 20 else _CALLS[service].split()[0]
        call = {"eventSource": f"{service}.amazonaws.com", "eventName": [name, f"Other{number}"]}
        detection = {"call": call, "tool": {"userAgent|contains": f"tool-{number}"}, "condition": "call and tool"}
        rules[f"{number}.yml"] = json.dumps(
            {"title": f"{number}", "logsource": {"product": "aws"}, "detection": detection}
        )
    return rules


async def rates(rig, events, files):
    """Return the rate of batch ingest, and that of the defaults, the packs and these rules on what it stored."""
    async with rig.database() as (conn, environment):
        async with rig.service("query", environment) as query, Client(query.url, rig.token) as client:
            if (result := await client.add_sigma_rules(files)).added != len(files):
                raise RuntimeError(f"not all rules were loaded: {result}")
            if sum(rule.enabled for rule in await client.rules() if rule.pack) != len(pack_rules()):
                raise RuntimeError("the tenant does not have all the packs' rules switched on")
        async with rig.service("ingest", environment) as ingest:
            seconds = await rig.post_batches(ingest, events)
        records = await conn.fetchval("SELECT count(*) FROM timeline.audit_chain") - len(events)
        async with rig.service("anomaly", environment):

            async def judged():
                return max((await position_of(conn, ANOMALY, TENANT)).sequence - records, 0)

            return len(events) / seconds, await rate_until(len(events), judged)


async def measure(rig):
    events = list(cloudtrail_events(scaled(100_000, least=20_000)))
    published = {str(path): path.read_text() for path in PUBLISHED.glob("*/*.yml")}
    ingest, judged = await rates(rig, events, published or made_rules(109))
    others = f"{len(published)} published" if published else "109 generated"
    what = f"The defaults, {len(pack_rules())} pack rules and {others} Sigma rules, on CloudTrail"
    yield Figure(what, f"{judged:,.0f} events/s", judged / ingest, "batch POST", at_least=1)
    (_, few), (_, many) = [await rates(rig, events, made_rules(count)) for count in (100, 1000)]
    yield Figure(
        "The same events with 1,000 rules added", f"{many:,.0f} events/s", few / many, "the time with 100", at_most=2
    )
