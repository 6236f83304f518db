"""A mail server on loopback, and alerts that no rule has to raise."""

import asyncio
import email
import email.policy
import ssl
from contextlib import asynccontextmanager

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_contracts.times import now
from timeline_store.anomaly.alerts import raise_alerts


class Mailbox(list):
    """Each mail that was taken, with its recipients. `answers` has the reply to those whom it will not take."""

    def __init__(self):
        self.answers = {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.answers:
            envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


@asynccontextmanager
async def mail_server(folder):
    """Yields the mailbox of a server that demands STARTTLS and a password, and the settings that use it."""
    authority, tls, mailbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "ca.pem")

    def signs_in(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"timeline", b"p@ss"), handled=False)

    options = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": signs_in}
    loop = asyncio.get_running_loop()
    async with await loop.create_server(
        lambda: SMTP(mailbox, hostname="mail.test", **options), "127.0.0.1", 0
    ) as server:
        url = f"smtp://timeline:p%40ss@127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield mailbox, {"smtp_url": url, "smtp_from": "alerts@timeline.example", "outbound_ca_file": folder / "ca.pem"}


async def raise_directly(stack, *severities, **more):
    times = dict.fromkeys(("detected_at", "raised_at", "first_seen_at", "last_seen_at"), now())
    names = [f"{severity}-{number}-{now():%f}" for number, severity in enumerate(severities)]
    alerts = {
        name: StoredAlert(
            id=name, rule_kind="event_match", severity=severity, sentence=f"Alert {name}.", **times | more
        )
        for name, severity in zip(names, severities, strict=True)
    }
    async with stack.ctx.db.writing() as conn:
        await raise_alerts(conn, "acme", alerts)
    return names
