"""Receivers with quirks: a mailbox that is deferred, Splunk's addresses and stock certificate, and a failed test."""

import asyncio
import ssl
from datetime import timedelta

import pytest
import trustme
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests.connectors.destinations.alerting import mail_server, raise_directly
from tests.connectors.destinations.vendors import Splunk
from tests.support.receivers import LOOPBACK, add, caught_up, failing, receiving, skips, status_when, tried_out, webhook
from tests.support.stack import run_stack
from timeline_connectors.destinations.adapters.splunk import event_url
from timeline_contracts.times import now
from timeline_runtime.connectors import testing

ANN, BO, CY = "ann@example.test", "bo@example.test", "cy@example.test"


async def test_a_deferred_recipient_gets_every_alert_later_and_the_others_at_once_and_once(environment, tmp_path):
    def read_by(recipient):
        texts = [mail.get_content() for recipients, mail in mailbox if recipient in recipients]
        return [name for text in texts for name in names if name in text]

    async with mail_server(tmp_path) as (mailbox, settings):
        mailbox.answers = {BO: "451 Greylisted, try again later", CY: "550 No such user"}
        async with run_stack(environment, **settings, **LOOPBACK) as stack:
            api = stack.api()
            destination = await add(api, {"kind": "email", "config": {"to": [ANN, BO, CY]}})
            names = await raise_directly(stack, "error")
            assert f"deferred {BO} (451). It said: Greylisted" in await failing(api, destination)
            names += await raise_directly(stack, "critical")
            status = await status_when(api, destination, lambda status: not status["behind"])
            assert (status["state"], read_by(ANN), read_by(BO)) == ("retrying", names, [])
        del mailbox.answers[BO]
        async with run_stack(environment, **settings, **LOOPBACK) as stack:
            api = stack.api()
            status = await status_when(api, destination, lambda status: status["state"] == "failed")
            assert f"refused {CY} (550)" in status["lastError"]
            assert [skip["reason"] for skip in await skips(api, destination)] == ["dropped"] * 2
            del mailbox.answers[CY]
            names += await raise_directly(stack, "critical")
            await caught_up(api, destination)
    assert (read_by(ANN), read_by(BO), read_by(CY)) == (names, names, names[2:])


@pytest.mark.parametrize("ending", ["", "/", "/1.0", "/event", "/event/1.0", "/event/1.0/", "/raw", "/raw/1.0"])
def test_any_of_splunks_endpoints_leads_to_that_for_events(ending):
    for base in ("https://siem.example:8088", "https://siem.example/proxy"):
        given = f"{base}/services/collector{ending}?channel=a"
        assert str(event_url(given)) == f"{base}/services/collector/event?channel=a"


def with_stock_certificate(authority, file):
    """A server's context whose certificate is like Splunk's own: it has a common name, and no extension at all."""
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    issuer = x509.load_pem_x509_certificate(authority.cert_pem.bytes()).subject
    subject, day = x509.Name.from_rfc4514_string("O=SplunkUser,CN=SplunkServerDefaultCert"), timedelta(days=1)
    unsigned = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now() - day, now() + day)
    certificate = unsigned.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    file.write_bytes(certificate + authority.private_key_pem.bytes())
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(file)
    return tls


async def test_splunks_stock_certificate_is_trusted_by_name_and_authority_for_one_destination(api, tmp_path):
    tls = with_stock_certificate(authority := trustme.CA(), tmp_path / "server.pem")
    name, signer = {"serverName": "SplunkServerDefaultCert"}, {"caCertificate": authority.cert_pem.bytes().decode()}

    def body(config):
        url = f"{hec.url}/services/collector/event/1.0"
        return {"name": "SIEM", "kind": "splunk", "config": {"url": url} | config, "secret": {"token": "hec-token"}}

    async with receiving(Splunk("hec-token", "main"), tls=tls) as hec:
        assert (await tried_out(api, await add(api, body(name | signer))))["ok"]
        another = {"caCertificate": trustme.CA().cert_pem.bytes().decode()}
        for config in ({}, name, signer, name | another, signer | {"serverName": "other"}):
            assert "is not trusted" in (await tried_out(api, await add(api, body(config))))["detail"]
        for text in ("cacert.pem", authority.private_key_pem.bytes().decode() + signer["caCertificate"]):
            refusal = await api.call("POST", "destinations", json=body({"caCertificate": text}))
            assert refusal.json["field"] == "config.caCertificate"


async def test_a_test_that_fails_or_times_out_leaves_the_state_failed_until_something_is_taken(api, monkeypatch):
    async def hang(request):
        await asyncio.Event().wait()

    async def refuse(request):
        return web.Response(status=401)

    monkeypatch.setattr(testing, "SECONDS", 2)
    for answer, words in ((hang, "had not answered"), (refuse, "refused the credential")):
        async with receiving(answer) as receiver:
            destination = await add(api, webhook(receiver.url))
            assert not (await tried_out(api, destination))["ok"]
            status = await status_when(api, destination, lambda status: status["state"] != "unserved")
            assert (status["state"], status["nextTryAt"], words in status["lastError"]) == ("failed", None, True)
            receiver.answer = None
            await api.store([{}])
            await caught_up(api, destination)
            await api.call("DELETE", f"destinations/{destination}")


async def test_a_selection_is_exact_in_letter_case_too(api):
    tags = {"own": "customer:aB3x", "other_case": "customer:Ab3X", "longer": "customer:aB3x-2"}
    async with receiving() as receiver:
        destination = await add(api, webhook(receiver.url, search='tag:"customer:aB3x"'))
        mention = {"id": "mention", "description": "tag:customer:aB3x"}
        await api.store([mention, *({"id": name, "tags": [tag]} for name, tag in tags.items())])
        await caught_up(api, destination)
    assert receiver.event_ids() == ["own"]
