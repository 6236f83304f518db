"""TLS, NATS credentials, CORS, traces, and the description of the subjects."""

import base64
import json
import ssl
import subprocess

import aiohttp
import jsonschema
import nkeys
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import servers
from tests.support.alerts import event, judged
from tests.support.dispositions import disposition
from tests.support.exports import ended
from tests.support.stack import eventually, run_stack, settings_from
from timeline_cli.local.nats import Nats
from timeline_cli.operator.migration import migrate_servers
from timeline_contracts import subjects
from timeline_runtime.settings import StartupError, load_settings

TRACE = "0af7651916cd43dd8448eb211c80319c"
PARENT = {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"}


def key_pair(prefix, fill):
    return nkeys.from_seed(nkeys.encode_seed(bytes([fill]) * 32, prefix))


def nats_jwt(issuer, subject, claims):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "nats": claims | {"version": 2}}
    text = b".".join(encoded(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
    return (text + b"." + encoded(issuer.sign(text))).decode()


async def test_tls_on_both_sides_and_a_credentials_file(environment, tmp_path):
    cert, key, creds = (str(tmp_path / name) for name in ("cert.pem", "key.pem", "user.creds"))
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    operator, user = key_pair(nkeys.PREFIX_BYTE_OPERATOR, 1), key_pair(nkeys.PREFIX_BYTE_USER, 2)
    system, account = (key_pair(nkeys.PREFIX_BYTE_ACCOUNT, fill) for fill in (3, 4))
    plenty = dict.fromkeys(("subs", "data", "payload"), -1)
    storage = dict.fromkeys(("disk_storage", "streams", "consumer"), -1)
    accounts = {
        item.public_key.decode(): nats_jwt(operator, item, {"type": "account", "limits": plenty | {"conn": -1} | more})
        for item, more in ((system, {}), (account, storage))
    }
    blocks = {"NATS USER JWT": nats_jwt(account, user, plenty | {"type": "user"}), "USER NKEY SEED": user.seed.decode()}
    with open(creds, "w") as file:
        file.writelines(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n" for name, text in blocks.items())

    class Guarded(Nats):
        def configuration(self, version):
            return {
                "listen": f"127.0.0.1:{self.port}",
                "tls": {"cert_file": cert, "key_file": key, "ca_file": cert, "verify": True},
                "operator": nats_jwt(operator, operator, {"type": "operator"}),
                "system_account": system.public_key.decode(),
                "resolver": "MEMORY",
                "resolver_preload": accounts,
            }

    with servers.private(Guarded) as server:
        given = {"nats_url": f"tls://127.0.0.1:{server.port}", "tls_cert_file": cert, "tls_key_file": key}
        given |= {"nats_ca_file": cert, "nats_cert_file": cert, "nats_key_file": key}
        with pytest.raises(StartupError, match="cannot use the broker"):
            await migrate_servers(settings_from(environment, **given))
        given["nats_credentials_file"] = creds
        assert subjects.AUDIT_STREAM in (await migrate_servers(settings_from(environment, **given))).streams
        async with run_stack(environment, ["ingest"], **given) as stack:
            trusting = ssl.create_default_context(cafile=cert)

            async def is_connected():
                async with stack.session.get(stack.url.replace("http", "https") + "/health", ssl=trusting) as response:
                    return (await response.json())["broker"]

            await eventually(is_connected)
            with pytest.raises(aiohttp.ClientError):
                await stack.api().get("/health")


def test_a_secret_file_that_is_missing_or_doubled_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TIMELINE_JWT_SECRET_FILE", str(tmp_path / "gone"))
    with pytest.raises(StartupError, match="TIMELINE_JWT_SECRET_FILE: cannot read"):
        load_settings()
    monkeypatch.setenv("TIMELINE_JWT_SECRET", "x" * 32)
    with pytest.raises(StartupError, match="both set"):
        load_settings()


async def test_only_the_allowed_origins_may_read_answers(environment):
    async with run_stack(environment, ["query"], allowed_origins="https://app.example") as stack:
        for origin, method, status, allowed in (
            ("https://app.example", "OPTIONS", 204, True),
            ("https://app.example", "GET", 200, True),
            ("https://app.example.evil", "OPTIONS", 405, False),
            ("null", "GET", 200, False),
        ):
            answer = await stack.api().call(method, "events", headers={"Origin": origin})
            assert (answer.status, answer.headers.get("Access-Control-Allow-Origin") == origin) == (status, allowed)


async def test_a_trace_goes_on_across_http_and_nats(environment, broker):
    received = []

    async def collect(request):
        received.append(await request.read())
        return web.Response()

    collector = web.Application()
    collector.router.add_post("/v1/traces", collect)
    async with (
        TestServer(collector) as server,
        run_stack(environment, otlp_endpoint=str(server.make_url("/"))) as stack,
    ):
        api, notices = stack.api("zebra"), await broker.subscribe(subjects.job("export", "*"))
        await broker.jetstream().publish(subjects.audit_ingest("zebra"), json.dumps(event(0)).encode(), headers=PARENT)
        await api.holds(1)
        export = await api.call("POST", "export", json={"filters": {"search": "zebra"}}, headers=PARENT)
        await ended(api, f"export/{export.json['id']}")
        assert TRACE in (await notices.next_msg(30)).headers["traceparent"]
    batches = (part for body in received for part in ExportTraceServiceRequest.FromString(body).resource_spans)
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    names = {span.name for span in spans if span.trace_id.hex() == TRACE}
    assert names == {"process TIMELINE_AUDIT", "POST /api/v1/audit/export", "send jobs"}
    assert b"zebra" not in b"".join(received)


async def test_real_messages_fit_the_description_of_their_subjects(api):
    document = await api.get("/asyncapi.json")
    await api.store([sent := event(0, "authority:grant")])
    for name, message in ("auditEvents", sent), ("dispositions", disposition(1)), ("alerts", (await judged(api))[0]):
        schema = document["channels"][name]["messages"][name]["payload"] | {"components": document["components"]}
        jsonschema.validate(message, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({}, schema)
