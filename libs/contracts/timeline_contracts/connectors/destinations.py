"""Destinations: their kinds, and what is asked and answered about them."""

import base64
import binascii
import secrets
import ssl
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from timeline_contracts.anomaly.rules import Severity
from timeline_contracts.connectors.base import Config, Credential, Definition, Kind, Status, Stored, TokenSecret, Url
from timeline_contracts.connectors.buckets import BucketConfig, BucketSecret
from timeline_contracts.validation import FieldError
from timeline_contracts.wire import Wire

Sends = Literal["events", "alerts"]
DestinationKind = Literal["webhook", "slack", "teams", "pagerduty", "email", "splunk", "datadog", "otlp", "s3"]

_OWN_HEADERS = ("host", "content-", "transfer-encoding", "connection", "upgrade", "expect", "webhook-")


def _not_our_own(headers: dict[str, str]) -> dict[str, str]:
    if any(name.lower().startswith(_OWN_HEADERS) for name in headers):
        raise ValueError("Host, Connection, Content-* and webhook-* are set by Timeline")
    return headers


_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
_Headers = Annotated[dict[_HeaderName, Credential], Field(max_length=20), AfterValidator(_not_our_own)]
_Mailbox = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=254, pattern=r"^[A-Za-z0-9.!#$&'*+/=?^_~-]+@[A-Za-z0-9.-]+$"),
]


def _mailboxes(given: Any) -> Any:
    return given.replace(",", " ").replace(";", " ").split() if isinstance(given, str) else given


class UrlConfig(Config):
    url: Url


def new_signing_key() -> str:
    """Make a random `signingKey` for a webhook."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class WebhookSecret(Wire):
    signing_key: Credential
    """`whsec_` and base64. During a rotation, give several with spaces between: each signs every message."""
    headers: _Headers = {}

    @model_validator(mode="after")
    def _keys_decode(self) -> Self:
        self.decoded_keys()
        return self

    def decoded_keys(self) -> list[bytes]:
        try:
            bodies = (text.removeprefix("whsec_") for text in self.signing_key.split())
            keys = [base64.b64decode(body + "=" * (-len(body) % 4), validate=True) for body in bodies]
        except binascii.Error:
            keys = []
        if not keys or not all(24 <= len(key) <= 64 for key in keys):
            raise FieldError("signingKey", "a signing key is whsec_ and then 24 to 64 random bytes in base64")
        return keys


class UrlSecret(Wire):
    """Whoever has the address of a chat's webhook can post there, so the address is the secret."""

    url: Url


class PagerDutyConfig(Config):
    url: Url = "https://events.pagerduty.com/v2/enqueue"


class PagerDutySecret(Wire):
    routing_key: Credential


class EmailConfig(Config):
    to: Annotated[list[_Mailbox], Field(min_length=1, max_length=20), BeforeValidator(_mailboxes)]

    def needs_secret(self) -> bool:
        return False


def _certificates(text: str) -> str:
    if "PRIVATE KEY" in text:
        raise ValueError("this holds a private key, so give only the certificate")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValueError("give a certificate in PEM, from its BEGIN line to its END line") from None
    return text


_HostName = Annotated[str, Field(max_length=253, pattern=r"^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*$")]


class SplunkConfig(UrlConfig):
    index: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,200}$")] | None = None
    server_name: _HostName | None = None
    """The name in the collector's certificate, if that is not the address's host."""
    ca_certificate: Annotated[str, Field(max_length=20_000), AfterValidator(_certificates)] | None = None
    """The authority that signed the collector's certificate, in PEM. This destination then trusts no other."""


class DatadogConfig(Config):
    url: Url = "https://http-intake.logs.datadoghq.com"


class DatadogSecret(Wire):
    api_key: Credential


class OtlpConfig(UrlConfig):
    def needs_secret(self) -> bool:
        return False


class OtlpSecret(Wire):
    headers: _Headers = {}


class ArchiveConfig(BucketConfig):
    flush_seconds: float = Field(10, ge=0, le=3600)
    """How long events gather into one object, once the archive has caught up."""


KINDS: dict[str, Kind] = {
    "webhook": Kind(UrlConfig, WebhookSecret),
    "slack": Kind(Config, UrlSecret),
    "teams": Kind(Config, UrlSecret),
    "pagerduty": Kind(PagerDutyConfig, PagerDutySecret),
    "email": Kind(EmailConfig, Wire),
    "splunk": Kind(SplunkConfig, TokenSecret),
    "datadog": Kind(DatadogConfig, DatadogSecret),
    "otlp": Kind(OtlpConfig, OtlpSecret),
    "s3": Kind(ArchiveConfig, BucketSecret),
}
_CAN_SEND: dict[Sends, tuple[str, ...]] = {
    "alerts": ("webhook", "slack", "teams", "pagerduty", "email"),
    "events": ("webhook", "splunk", "datadog", "otlp", "s3"),
}


class DestinationDefinition(Definition):
    kinds = KINDS

    kind: DestinationKind
    sends: Sends | None = None
    """Only a webhook, which can send either, needs this."""
    start: Literal["now", "start"] = Field("now", alias="from")
    """Where a new destination begins."""
    search: str | None = None
    """For events: send only those that match."""
    system_records: bool = False
    """For events: also send the log's own records, such as changes to rules and holds."""
    min_severity: Severity | None = None
    """Send nothing that is less severe."""
    historical: bool = False
    """For alerts: also send those about an imported past."""

    @model_validator(mode="after")
    def _can_send(self) -> Self:
        possible = [sends for sends, kinds in _CAN_SEND.items() if self.kind in kinds]
        if self.sends is None and len(possible) > 1:
            raise FieldError("sends", "say whether this webhook gets events or alerts")
        self.sends = self.sends or possible[0]
        if self.sends not in possible:
            raise FieldError("sends", f"the kind {self.kind} sends only {possible[0]}")
        if self.sends == "alerts" and (self.search or self.system_records):
            raise ValueError("search and systemRecords select events: select alerts with minSeverity")
        if self.sends == "events" and self.historical:
            raise ValueError("historical selects alerts: events are sent whatever their age")
        return self


class DestinationRequest(DestinationDefinition):
    secret: dict[str, Any] | None = Field(None, repr=False)
    """Never shown again. A change keeps the parts that it leaves out and removes those that are null, down to a single
    header. A change of address must give or remove every part."""


class DestinationStatus(Status):
    delivered_through: int
    """The last sequence that needs no sending. For alerts, the number of a change to an alert."""
    behind: int
    """How many entries, or changes to alerts, come after that."""
    skipped: int
    """How many were passed over. The system records `skip_delivery` name them."""
    withheld: int = 0
    """How many historical alerts it has not sent."""


class DestinationVersion(DestinationDefinition, Stored):
    """A destination as an admin last left it, which is what its `etag` stands for."""


class Destination(DestinationVersion):
    status: DestinationStatus


class Resend(Wire):
    start: Annotated[int, Field(ge=1, lt=2**53)] = Field(alias="from")
    """The first sequence to send again. It counts as `deliveredThrough` does."""
