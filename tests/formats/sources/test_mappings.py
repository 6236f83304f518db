"""What other systems' records become."""

from decimal import Decimal

import pytest

from tests.support.logs import GCP
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_formats.skips import Skip
from timeline_formats.sources.records import to_event
from timeline_formats.sources.secrets import without_secrets

TIME = "2026-01-05T09:30:00Z"
CLOUDTRAIL = {"eventID": "c-1", "eventTime": TIME, "eventSource": "iam.amazonaws.com", "eventName": "CreateUser"}
KUBERNETES = {
    "auditID": "a-1",
    "stage": "ResponseComplete",
    "stageTimestamp": TIME,
    "verb": "create",
    "requestURI": "/api/v1/namespaces/shop/pods/web/exec?command=sh",
    "user": {"username": "ada@example.com", "uid": "u-1"},
    "impersonatedUser": {"username": "bob"},
    "sourceIPs": ["192.0.2.7", "10.0.0.1"],
    "objectRef": {"resource": "pods", "subresource": "exec", "namespace": "shop", "name": "web"},
    "responseStatus": {"code": 101},
}
OKTA = {
    "uuid": "o-1",
    "published": TIME,
    "eventType": "user.session.start",
    "displayMessage": "Sign-in",
    "severity": "WARN",
    "outcome": {"result": "FAILURE", "reason": "INVALID_CREDENTIALS"},
    "actor": {"id": "00u1", "type": "User", "alternateId": "ada@example.com", "displayName": "Ada"},
    "client": {"ipAddress": "192.0.2.7", "userAgent": {"rawUserAgent": "curl"}},
    "target": [{"id": "0oa1", "type": "AppInstance", "displayName": "Mail"}],
    "transaction": {"id": "t-1"},
}
GITHUB = {"_document_id": "g-1", "@timestamp": 1767605400000, "action": "repo.create", "actor": "ada", "actor_id": 7}
GITHUB |= {"actor_ip": "192.0.2.7", "org": "acme", "repo": "acme/shop", "team": "acme/ops", "user": "bob", "user_id": 8}


def stored(record):
    return read_event(to_event(record), "acme", Limits(), now())


def header(event):
    return event.id, event.module, event.action, event.outcome, event.actor_id, event.resource_type, event.resource_id


def test_kubernetes():
    event = stored(KUBERNETES)
    assert header(event) == (
        "a-1.ResponseComplete",
        "kubernetes",
        "pods.exec.create",
        "success",
        "u-1",
        "pods",
        "shop/web",
    )
    assert event.identity == {"name": "ada@example.com", "ipAddress": "10.0.0.1"}
    assert event.content == {"description": f"create {KUBERNETES['requestURI']} as bob", "details": KUBERNETES}


def test_okta():
    event = stored(OKTA)
    assert header(event) == ("o-1", "okta", "user.session.start", "failure", "00u1", "AppInstance", "0oa1")
    assert event.identity == {"name": "Ada", "email": "ada@example.com", "ipAddress": "192.0.2.7", "userAgent": "curl"}
    assert (event.severity, event.correlation_id) == ("warning", "t-1")
    assert event.content["description"] == "Sign-in: INVALID_CREDENTIALS"


def test_github():
    event = stored(GITHUB)
    assert header(event) == ("g-1", "github", "repo.create", "success", "ada", "repo", "acme/shop")
    assert (event.identity, f"{event.timestamp:%FT%TZ}") == ({"name": "ada", "ipAddress": "192.0.2.7"}, TIME)


@pytest.mark.parametrize(
    ("record", "field", "value"),
    [
        (CLOUDTRAIL, "module", "aws.iam"),
        (CLOUDTRAIL, "outcome", "success"),
        (CLOUDTRAIL | {"errorCode": "Client.UnauthorizedOperation"}, "outcome", "denied"),
        (CLOUDTRAIL | {"errorCode": "NoSuchEntity"}, "outcome", "failure"),
        (
            CLOUDTRAIL | {"eventName": "ConsoleLogin", "responseElements": {"ConsoleLogin": "Failure"}},
            "outcome",
            "failure",
        ),
        (CLOUDTRAIL | {"userIdentity": {"arn": "a", "invokedBy": "b", "principalId": "c"}}, "actor_id", "a"),
        (CLOUDTRAIL | {"userIdentity": {"invokedBy": "b", "principalId": "c"}}, "actor_id", "b"),
        (CLOUDTRAIL | {"userIdentity": {"arn": "", "principalId": "c"}}, "actor_id", "c"),
        (CLOUDTRAIL | {"resources": [{"ARN": "first"}, {"ARN": "second"}]}, "resource_id", "first"),
        (KUBERNETES | {"responseStatus": {"code": 403}}, "outcome", "denied"),
        (KUBERNETES | {"responseStatus": {"code": Decimal("404.0")}}, "outcome", "failure"),
        (KUBERNETES | {"stage": "RequestReceived", "responseStatus": None}, "outcome", None),
        (KUBERNETES | {"user": {"username": "system:admin"}}, "actor_id", "system:admin"),
        (KUBERNETES | {"objectRef": {"resource": "clusterrolebindings"}}, "action", "clusterrolebindings.create"),
        (KUBERNETES | {"objectRef": {"resource": "pods", "namespace": "shop"}}, "resource_id", "shop/*"),
        (KUBERNETES | {"objectRef": None, "verb": "get", "requestURI": "/healthz?x"}, "resource_id", "/healthz"),
        (OKTA | {"outcome": {"result": "SUCCESS"}}, "outcome", "success"),
        (OKTA | {"outcome": {"result": "DENY"}}, "outcome", "denied"),
        (OKTA | {"outcome": {"result": "CHALLENGE"}}, "outcome", None),
        (OKTA | {"actor": {"id": "unknown", "alternateId": "eve@example.com"}}, "actor_id", None),
        (GITHUB | {"action": "user.login"}, "outcome", "success"),
        (GITHUB | {"action": "user.failed_login"}, "outcome", "failure"),
        (GITHUB | {"action": "user.failed_login", "actor": None, "actor_id": None}, "actor_id", "bob"),
        (GITHUB | {"action": "protected_branch.rejected_ref_update"}, "outcome", "denied"),
        (GITHUB | {"action": "team.add_member"}, "resource_id", "acme/ops"),
        (GITHUB | {"actor": None, "actor_id": Decimal("7.0")}, "actor_id", "7"),
        (GITHUB | {"actor_id": None}, "actor_id", "ada"),
    ],
)
def test_a_field(record, field, value):
    assert getattr(stored(record), field) == value


def test_nothing_of_a_kubernetes_secret_is_kept():
    body = {"data": {"db": "aHVudGVyMg=="}}
    record = KUBERNETES | {
        "objectRef": {"resource": "secrets", "name": "db"},
        "requestObject": [{"op": "add", "value": body}],
        "responseObject": body,
        "responseStatus": {"code": 422, "message": f"Invalid value: {body}"},
        "annotations": {"patch.webhook.admission.k8s.io/round_0_index_0": str(body)},
    }
    assert "aHVudGVyMg" not in repr(stored(record))
    assert stored(KUBERNETES | {"requestObject": body}).content["details"]["requestObject"] == body


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "changes",
    [
        {"requestObject": {"data": "x" * 2**20}},
        {"responseObject": nested(200)},
        {"requestURI": "/" + "x" * 2**20, "userAgent": "\ud83d"},
        {"sourceIPs": ["192.0.2.7"] * 100_000},
        {"objectRef": {"resource": "aB" * 300, "subresource": "é" * 300}},
        {"auditID": "\ud83d" + "é" * 300},
    ],
)
def test_no_request_is_too_large_or_strange_for_the_log(changes):
    assert stored(KUBERNETES | changes).actor_id == "u-1"


@pytest.mark.parametrize("record", [CLOUDTRAIL, KUBERNETES, OKTA, GITHUB])
def test_a_member_of_another_type_gives_an_event_or_a_refusal(record):
    ends = set()
    for name in record:
        for value in None, "", "x", 1, True, Decimal("1.5"), [], [None], [[]], {}, {"id": [], "resource": {"a": 1}}:
            try:
                ends.add(stored(record | {name: value}).module)
            except Refusal as refusal:
                ends.add(refusal.status)
    assert ends >= {stored(record).module, 400}


def test_a_refusal_names_what_is_missing_and_a_format_can_be_stated():
    with pytest.raises(Refusal, match="The Okta record has no published"):
        to_event(OKTA | {"published": None})
    bare = {"action": "repo.create", "created_at": 1767605400000}
    with pytest.raises(Refusal, match="no module and action"):
        to_event(bare)
    assert to_event(bare, "github")["module"] == "github"
    assert to_event({"digestStartTime": TIME, "logFiles": []}) == Skip("CloudTrail digest")


def test_secrets_go_and_their_ids_stay():
    kept = {"accessKeyId": "AKIA", "secretId": "db", "nextToken": "n", "passwordResetRequired": True}
    assert without_secrets(kept) == kept
    secret = {"sessionToken": "zebra", "env": [{"name": "DB_PASSWORD", "value": "zebra"}], "url": "x://u:zebra@db"}
    assert without_secrets(secret) == {
        "sessionToken": "[REDACTED]",
        "env": [{"name": "DB_PASSWORD", "value": "[REDACTED]"}],
        "url": "x://u:[REDACTED]@db",
    }


DRY = KUBERNETES | {"objectRef": {"resource": "pods"}, "requestURI": "/api/v1/pods?a=b&dryRun=All"}


@pytest.mark.parametrize(
    ("record", "action"),
    [
        (DRY, "pods.create.dry_run"),
        (DRY | {"verb": "delete", "requestObject": {"dryRun": ["All"]}}, "pods.delete.dry_run"),
        (DRY | {"verb": "delete", "level": "Request"}, "pods.delete.dry_run"),
        (DRY | {"verb": "delete", "level": "Request", "requestObject": {}}, "pods.delete"),
        (DRY | {"verb": "delete", "level": "Metadata"}, "pods.delete"),
        (DRY | {"verb": "list"}, "pods.list"),
        (DRY | {"objectRef": KUBERNETES["objectRef"]}, "pods.exec.create"),
        (DRY | {"requestURI": "/api/v1/pods?x=dryRun=All"}, "pods.create"),
    ],
)
def test_only_a_request_that_surely_changed_nothing_is_a_dry_run(record, action):
    assert stored(record).action == action


def test_a_secret_is_found_in_a_text_that_is_json():
    applied = '{"env": [{"name": "DB_PASSWORD", "value": "zebra"}], "image": "web"}\n'
    event = stored(KUBERNETES | {"requestObject": {"annotations": {"last-applied": applied, "other": '{ "a": 1 }'}}})
    assert event.content["details"]["requestObject"]["annotations"] == {
        "last-applied": applied.replace("zebra", "[REDACTED]"),
        "other": '{ "a": 1 }',
    }


def google(**payload):
    return GCP | {"protoPayload": GCP["protoPayload"] | payload}


def test_google_cloud():
    name = GCP["protoPayload"]["resourceName"]
    assert header(stored(GCP))[1:] == (
        "gcp.compute",
        "instances.delete",
        "success",
        "ada@example.com",
        "gce_instance",
        name,
    )
    assert stored(GCP).id == stored(GCP | {"timestamp": "2026-01-05T09:30:00.000Z"}).id
    assert stored(GCP).id != stored(GCP | {"timestamp": "2026-01-05T09:30:01Z"}).id
    assert stored(google(methodName="google.iam.admin.v1.CreateRole")).action == "create_role"
    assert [stored(google(status={"code": code})).outcome for code in (7, 5, 99)] == ["denied", "failure", "failure"]
    assert stored(GCP | {"operation": {"id": "o", "first": True}}).outcome is None
    assert isinstance(to_event({"insertId": "i", "logName": "projects/shop/logs/stdout", "textPayload": "x"}), Skip)


@pytest.mark.parametrize(
    ("method", "path", "action", "resource"),
    [
        ("core.v1.secrets.create", "core/v1/namespaces/shop/secrets/db", "secrets.create", "shop/db"),
        ("core.v1.pods.exec.create", "core/v1/namespaces/shop/pods/web/exec", "pods.exec.create", "shop/web"),
        ("core.v1.namespaces.delete", "core/v1/namespaces/shop", "namespaces.delete", "shop"),
        (
            "authorization.rbac.v1.clusterroles.list",
            "rbac.authorization.k8s.io/v1/clusterroles",
            "clusterroles.list",
            "*",
        ),
        ("get", "readyz", "nonresource.get", "/readyz"),
    ],
)
def test_gke(method, path, action, resource):
    record = google(serviceName="k8s.io", methodName=f"io.k8s.{method}", resourceName=path, request={"data": "zebra"})
    event = stored(record)
    assert (event.module, event.action, event.resource_id) == ("kubernetes", action, resource)
    assert ("zebra" in repr(event)) == ("secrets" not in path)
