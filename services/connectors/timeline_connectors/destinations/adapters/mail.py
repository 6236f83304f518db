"""E-mail as plain text, through the operator's SMTP server. The operator chose that address, so it is not guarded."""

import uuid
from email.message import EmailMessage
from email.utils import formatdate, parseaddr

import aiosmtplib
from yarl import URL

from timeline_connectors.destinations.batches import Adapter, Batch, PartlyTaken, Rejected, Target
from timeline_connectors.destinations.wording import Message, message_of, test_message
from timeline_connectors.failures import Failure

_PORTS = {"smtp": 587, "smtps": 465, "smtp+insecure": 25}
_TOO_MANY_RECIPIENTS = 552
"""RFC 5321 tells a client to take this answer to a recipient as temporary, although it begins with 5."""


async def send(target: Target, batch: Batch) -> None:
    await _mail(target, batch.id, message_of(target, batch), batch.recipient)


async def test(target: Target) -> None:
    await _mail(target, f"test_{uuid.uuid4()}", test_message(target))


async def _mail(target: Target, message_id: str, message: Message, only_to: str | None = None) -> None:
    """Send to every recipient, or with `only_to` to the one for whom an earlier try was deferred."""
    settings = target.settings
    if settings.smtp_url is None:
        raise Failure("The operator has set no mail server (TIMELINE_SMTP_URL).")
    mail = EmailMessage()
    # The space keeps a rule's name from being decoded as an encoded word, which could hold a line break.
    mail["Subject"] = f"[Timeline] {message.title}".replace("=?", "= ?")
    mail["From"], mail["To"], mail["Date"] = settings.smtp_from, ", ".join(target.config["to"]), formatdate()
    mail["Message-ID"] = f"<{message_id}@{parseaddr(settings.smtp_from)[1].rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content("\n".join([*message.lines, "", message.url or ""]).strip(), cte="quoted-printable")
    server = URL(settings.smtp_url.get_secret_value())
    try:
        refused, _ = await aiosmtplib.send(
            mail,
            recipients=[only_to] if only_to else target.config["to"],
            hostname=server.host,
            port=server.explicit_port or _PORTS[server.scheme],
            username=server.user,
            password=server.password,
            use_tls=server.scheme == "smtps",
            start_tls=server.scheme == "smtp",
            tls_context=target.outbound.tls(),
            timeout=settings.outbound_seconds,
        )
    except aiosmtplib.SMTPAuthenticationError:
        raise Failure("The mail server refused the operator's credential (TIMELINE_SMTP_URL).") from None
    except aiosmtplib.SMTPRecipientsRefused as error:
        answer = error.recipients[0]
        if only_to:
            kind = Failure if _is_temporary(answer.code) else Rejected
            raise kind(_answered(only_to, answer.code), reply=answer.message) from None
        raise Failure("The mail server refused every recipient.", reply=answer.message) from None
    except aiosmtplib.SMTPResponseException as error:
        is_final = isinstance(error, aiosmtplib.SMTPDataError) and error.code >= 500
        kind = Rejected if is_final else Failure
        raise kind(f"The mail server answered {error.code}.", reply=error.message) from None
    except (aiosmtplib.SMTPException, OSError):
        raise Failure("The operator's mail server cannot be reached, or not with TLS (TIMELINE_SMTP_URL).") from None
    if refused:
        raise _partly_taken(refused)


def _partly_taken(refused: dict[str, aiosmtplib.SMTPResponse]) -> PartlyTaken:
    deferred = {
        recipient: Failure(_answered(recipient, answer.code), reply=answer.message).explain(None)
        for recipient, answer in refused.items()
        if _is_temporary(answer.code)
    }
    answers = " ".join(_answered(recipient, answer.code) for recipient, answer in refused.items())
    return PartlyTaken(f"{answers} The others got the mail.", int(len(deferred) < len(refused)), deferred=deferred)


def _is_temporary(code: int) -> bool:
    return code < 500 or code == _TOO_MANY_RECIPIENTS


def _answered(recipient: str, code: int) -> str:
    return f"The mail server {'deferred' if _is_temporary(code) else 'refused'} {recipient} ({code})."


ADAPTER = Adapter(send, test, for_people=True, digests=True)
