"""The redactor takes secrets, and only them. In each case, `{N}` stands for a secret of N letters and digits."""

import base64
import json
import random
import re
import string

import pytest

from tests.support.stack import shared
from timeline_client import RecordingEmitter
from timeline_contracts.redaction.bodies import redact_body
from timeline_contracts.redaction.events import DEFAULT, Redaction
from timeline_contracts.redaction.repeats import agrees
from timeline_contracts.redaction.values import redact

MARK = "[REDACTED]"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))

SECRET_TEXTS = [
    "PGPASSWORD={12} psql -h db",
    "/usr/bin/mysql --password={12} shop",
    "mysql -u root -p{12} shop",
    "vault login --token {24} --address x",
    "export API_KEY='{20}'; run",
    'export DB_PASSWORD="{12}"',
    "STRIPE_KEY={24} ./deploy",
    "aws configure set aws_secret_access_key {40}",
    "curl -u ann:{12} https://example.com",
    "curl -H 'X-Api-Key: {20}' -H 'Authorization: Basic {24}' x",
    "curl -H 'Cookie: sid={20}; csrf={20}' x",
    """curl -d '{"user":"ann","password":"{12}"}' x""",
    r'curl -d "{\"user\":\"ann\",\"password\":\"{12}\"}" x',
    "sshpass -p {12} ssh web1",
    "smbclient -U ann%{12} //files/share",
    "zip -r -P {12} out.zip docs",
    "openssl pkcs12 -in a.p12 -passin pass:{12}",
    "aws ssm put-parameter --name /db/main --value {12} --type SecureString",
    "net user ann {12} /add",
    "machine files.example.com login ann password {12}",
    "htpasswd -cb users ann {12}",
    "ConvertTo-SecureString {12} -AsPlainText -Force",
    "docker login -u ann -p {12} registry.example.com",
    "redis-cli -h cache -a {12} ping",
    "sh -c echo ann:{12} | chpasswd",
    "ALTER USER ann WITH PASSWORD '{12}'",
    "CREATE USER ann IDENTIFIED BY '{12}'",
    "Server=db;User Id=ann;Password={12};Encrypt=true",
    "redis://:{12}@cache:6379/0 and https://ann:{12}@example.com/a@b",
    "https://example.com/f?X-Amz-Credential=EXAMPLE%2F2026&X-Amz-Signature={64}&x=1",
    "https://example.com/login?next=%2Freset%3Ftoken%3D{20}%26lang%3Den",
    "/api/v1/namespaces/a/pods/b/exec?command=sh&command=-c&command=PGPASSWORD%3D{12}+psql+-h+db&stdin=true",
    "/api/v1/namespaces/a/pods/b/exec?command=mysql&command=--password&command={12}&container=db",
    "user=ann&password={12}&remember=1",
    "<user>ann</user><password>{12}</password>",
    "version: 0.2\nenv:\n  variables:\n    DB_PASSWORD: {12}\n    REGION: eu-west-1\n",
    "env:\n- name: DB_PASSWORD\n  value: {12}\n- name: PORT\n  value: '80'\n",
    "[default]\naws_secret_access_key = {40}\nregion = eu-west-1",
    "--parameters ParameterKey=DbPassword,ParameterValue={12} ParameterKey=Size,ParameterValue=2",
    '{ "a": 1.50,\n "args": ["--password", "{12}"], "inner": "{\\"token\\": \\"{12}\\"}" }',
    '{"name": "DB_PASS", "value": "{12}", "cut',
    f"{BEGIN}\n{{64}}\n{END}\n",
    "sent xoxb-{40}, glpat-{20}, AIza{35} and tlk_{64}",
    "https://hooks.slack.com/services/T0001/B0001/{24}",
]
SECRET_VALUES = [
    {"password": "{8}", "new_password2": "{8}", "passwordConfirmation": "{8}", "DB_PASSWORD_PROD": "{8}"},
    {"headers": {"Authorization": ["Bearer {40}"], "Set-Cookie": "sid={20}; Path=/; Secure", "x-api-key": "{20}"}},
    {"headers": [["authorization", "Bearer {40}"], ["accept", "*/*"]], "cookies": {"sid": "{8}"}},
    {"Authorization": "AWS4-HMAC-SHA256 Credential=EXAMPLE/2026, SignedHeaders=host, Signature={64}"},
    {"credentials": {"accessKeyId": "EXAMPLEKEY0001", "sessionToken": "{40}", "key": "{20}", "user": "ann"}},
    {"apiKey": {"old": "{8}", "new": "{8}"}, "secrets": {"stripe": "{24}"}, "tokens": ["{24}"]},
    {"env": [{"name": "NPM_AUTH", "value": "{24}", "type": "PLAINTEXT"}], "Env": ["DB_PASS={8}", "TZ=UTC"]},
    {"patch": [{"op": "replace", "path": "/clientSecret", "value": "{8}"}]},
    {"command": ["mysql", "-h", "db", "-p{12}"], "args": ["--token", "{8}", "--verbose"]},
    {"items": [{"kind": "Secret", "metadata": {"name": "db"}, "data": {"url": "{12}"}}]},
    {"userData": "{64}", "request": {"userData": {"value": "{64}"}}},
    {"connectionString": "Server=db;Password={8}", "seen": {"ghp_{36}": True}},
]
PLAIN_TEXTS = [
    "aws ssm put-parameter --name /db/host --value db.example.com --type String",
    "net user ann * /add",
    "ann : TTY=pts/0 ; PWD=/srv/app ; USER=root ; COMMAND=/bin/cat /etc/passwd",
    "pam_unix(chpasswd:chauthtok): password changed for ann",
    "passwd: password updated successfully",
    "echo 'ann ALL=(ALL) NOPASSWD: ALL' >> /etc/sudoers",
    "adduser --disabled-password bob; ansible-playbook --ask-become-pass site.yml",
    "docker login --password-stdin; tool --password-file=/run/pw --private-key ~/.ssh/id_rsa",
    "gcloud secrets versions access latest --secret=prod-db-password",
    "docker run --name mysql -p3306:3306 mysql; mysql -p shop",
    "export TOKEN=$(cat /etc/shadow); export DB_PASSWORD=$DB_PASSWORD PASSWORD= ls",
    "Invalid token: expired. Bearer authentication failed.",
    "arn:aws:secretsmanager:us-east-1:111122223333:secret:prod/db-AbC123",
    "https://example.com:8443/a?nextToken=AAEAASOszR5OBQ4RDciQ&mail=ann@example.com",
    "ssh://git@example.com/a.git",
    "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUQ0FB\n-----END CERTIFICATE-----",
    "task-0123456789abcdef0123456789abcdef0123",
]
PLAIN_VALUES = [
    {"clientToken": "C265B64D-B8B2-4C8F", "nextPageToken": "AAEAASOszR5OBQ4", "tokenType": "Bearer", "tokens": 12},
    {
        "passwordPolicy": "strict",
        "minimumPasswordLength": 8,
        "password": None,
        "secret": "",
        "hashed_token": "Dfei4v7C",
    },
    {"secret": {"secretName": "db", "defaultMode": 420}, "secrets": [{"name": "DB", "valueFrom": "arn:aws:ssm:x"}]},
    {"authorization": {"action": "Microsoft.Compute/disks/delete"}, "pwd": "/home/ann", "pin": "GPIO4"},
    {"userData": {"name": "Ann"}, "user_data": "administrator", "changed": ["password", "email"], "bypass": "cache"},
    {
        "env": [{"name": "DB_PASSWORD", "value": "/prod/db", "type": "PARAMETER_STORE"}],
        "PUBLIC_KEY": "AAAAC3NzaC1lZDI1",
    },
]


def filled(case, seed=1):
    """The case with made-up secrets, and what must be stored of it."""
    pick, text = random.Random(seed).choices, json.dumps(case)
    sent = re.sub(r"\{(\d+)\}", lambda n: "".join(pick(string.ascii_letters + string.digits, k=int(n[1]))), text)
    return json.loads(sent), json.loads(re.sub(r"\{\d+\}", MARK, text))


@pytest.mark.parametrize("case", SECRET_TEXTS + SECRET_VALUES, ids=lambda case: str(case)[:40])
def test_a_secret_goes_and_the_rest_stays(case):
    for seed in range(20):
        sent, stored = filled(case, seed)
        assert redact(sent) == stored
        assert sent == filled(case, seed)[0]
    assert redact(stored) is stored


@pytest.mark.parametrize("case", PLAIN_TEXTS + PLAIN_VALUES, ids=lambda case: str(case)[:40])
def test_what_only_looks_like_a_secret_stays(case):
    assert redact(case) == case


def test_secrets_with_awkward_characters_and_types_go_whole():
    key = f"{BEGIN}\n{'Ab1+' * 16}\n{'Cd2/' * 16}\nEf==\n{END}"
    jwt = ".".join(
        base64.urlsafe_b64encode(part).decode().rstrip("=") for part in (b'{"alg":"x"}', b'{"sub":"a"}', b"s" * 32)
    )
    cases = {
        'run --password "correct horse" x': f'run --password "{MARK}" x',
        "PASSWORD=a&b,c!$d x": f"PASSWORD={MARK} x",
        "x://ann:p@ss@db/a": f"x://ann:{MARK}@db/a",
        key: f"{BEGIN}\n{MARK}\n{END}",
        "cut " + key.replace("\n", "\\n")[:120]: f"cut {BEGIN}\\n{MARK}",
        base64.b64encode(key.encode()).decode(): MARK,
        f"got {jwt}": f"got {MARK}",
    }
    assert {text: redact(text) for text in cases} == cases
    assert redact({"otp": 123456, "pin": 1234, "password": {"a": 1}}) == dict.fromkeys(("otp", "pin", "password"), MARK)
    assert redact(["run", "--password", "correct horse"]) == ["run", "--password", MARK]


@pytest.mark.parametrize(
    "command",
    [
        "PASSWORD=x;cat /etc/shadow",
        "TOKEN=x&&cat /etc/shadow",
        "TOKEN=`cat /etc/shadow`",
        'echo password=" ; cat /etc/shadow ; "',
        f"echo {BEGIN} ; cat /etc/shadow ; echo {END}",
    ],
)
def test_a_command_cannot_hide_as_a_secret(command):
    assert "cat /etc/shadow" in redact(command)


def test_the_reference_cases_give_their_results_in_the_server_and_the_sdk():
    for line in shared("inputs/secrets.jsonl").read_text().splitlines():
        case = json.loads(line)
        value = case["value"]
        for key in reversed(case["path"].split(".")):
            value = {key: value}
        sent, stored = filled(value)
        assert (sent != stored) == case["secret"]
        assert DEFAULT.event(sent) == stored
        (emitter := RecordingEmitter(tenant="acme")).emit({"module": "a", "action": "b"} | sent)
        assert {name: emitter.events[0][name] for name in sent} == stored


def test_the_sdk_leaves_what_describes_a_secret():
    details = {"tokenName": "deploy", "secretId": "prod/db", "maxTokens": 4096}
    (emitter := RecordingEmitter(tenant="acme")).emit(
        {"module": "a", "action": "b", "description": "x --token=a", "details": details}
    )
    assert (emitter.events[0]["details"], emitter.events[0]["description"]) == (details, f"x --token={MARK}")


def test_paths_keep_and_add_through_lists_dots_and_letter_case_and_the_longer_wins():
    redaction = Redaction(
        keep=("details.coins.token", "details.card.last4", "diff", "details.password.strength"),
        also=("details.card", "diff.*.IBAN", "details.notes.example.com/owner", "details._extra.ssn", "payload.x"),
    )
    sent = {
        "details": {
            "coins": [{"token": "ETH", "secret": "s"}],
            "card": {"number": "4", "last4": "1"},
            "notes": {"example.com/owner": "ann"},
            "password": {"text": "p", "strength": 3},
        },
        "Diff": {"after": {"iban": "DE", "token": "t"}},
        "ssn": "1",
        "data": {"x": 1},
    }
    stored = {
        "details": {
            "coins": [{"token": "ETH", "secret": MARK}],
            "card": {"number": MARK, "last4": "1"},
            "notes": {"example.com/owner": MARK},
            "password": {"text": MARK, "strength": 3},
        },
        "Diff": {"after": {"iban": MARK, "token": "t"}},
        "ssn": MARK,
        "data": {"x": MARK},
    }
    assert redaction.event(sent) == redaction.event(stored) == stored
    assert Redaction(also=("details",)).event({"details": {"a": 1}}) == {"details": {"a": MARK}}


@pytest.mark.parametrize(
    "body",
    [
        b'{ "details": {"n": 1.50, "password": "@", "iban": "@"} }',
        b'[{"details": {"iban": "@"}}, {"password": "@", oops}, 7]',
        b'{"details": {"iban": "@"}}\r\n{"token": "@", "cut\n\xff --password=@\n{"a": 1}',
        b'{"a": ' * 2000 + b'{"password": "@"}' + b"}" * 2000,
    ],
    ids=["object", "faulty array", "faulty lines", "too deep"],
)
def test_a_body_keeps_its_form_and_its_faults(body):
    redaction = Redaction(also=("details.iban",))
    assert redact_body(body.replace(b"@", b"zebra"), redaction) == body.replace(b"@", MARK.encode())


def test_any_mixture_of_fragments_changes_only_by_marks():
    fragments = [
        *"\"'\\ \n=:&;,{}[]<>@/-",
        "password",
        "--token",
        "Cookie: ",
        "Bearer ",
        "://",
        "%3D",
        "aB3dE5gH7jK9mN1p",
        "x",
    ]
    pick = random.Random(26).choices
    for _ in range(5000):
        text = "".join(pick(fragments, k=12))
        assert agrees(redact(text), text), text


def test_both_sides_of_a_change_to_a_secret_are_taken():
    plain = [{"field": "plan", "old": "free", "new": "paid"}, {"name": "reset_password", "to": "ann@example.com"}]
    changes = [{"field": "password", "old": "zebra", "new": "okapi"}, {"property": "apiKey", "from": None, "to": "x1"}]
    taken = [changes[0] | {"old": MARK, "new": MARK}, changes[1] | {"to": MARK}]
    assert redact(changes + plain) == taken + plain
