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
from timeline_contracts.field_docs import shown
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
_HEADERS_ON_EDIT = (
    "One on each line, as Name: value. The others stay, and a name with no value after its colon is removed."
)
_Headers = Annotated[
    dict[_HeaderName, Credential],
    Field(max_length=20, description="One on each line, as Authorization: Bearer …"),
    AfterValidator(_not_our_own),
    shown(rows=2, hint_on_edit=_HEADERS_ON_EDIT),
]
_Mailbox = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=254, pattern=r"^[A-Za-z0-9.!#$&'*+/=?^_~-]+@[A-Za-z0-9.-]+$"),
]


def _mailboxes(given: Any) -> Any:
    return given.replace(",", " ").replace(";", " ").split() if isinstance(given, str) else given


class UrlConfig(Config):
    url: Annotated[Url, shown("Address")]


def new_signing_key() -> str:
    """Make a random `signingKey` for a webhook."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class WebhookSecret(Wire):
    signing_key: Annotated[
        Credential,
        shown(control="signing-key", hint_on_edit="To rotate it, give the new key, a space and the old key."),
    ]
    """Copy it to the receiver now. It is not shown again."""
    headers: _Headers = {}

    @model_validator(mode="after")
    def _keys_decode(self) -> Self:
        self.decoded_keys()
        return self

    def decoded_keys(self) -> list[bytes]:
        """Return the keys, each written as `whsec_` and base64. In a rotation, each of them signs every message."""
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

    url: Annotated[Url, shown("Webhook address")]


class PagerDutyConfig(Config):
    url: Annotated[Url, shown("Address")] = "https://events.pagerduty.com/v2/enqueue"
    """Only for another service region, such as the EU."""


class PagerDutySecret(Wire):
    routing_key: Annotated[Credential, shown("Integration key")]


class EmailConfig(Config):
    to: Annotated[list[_Mailbox], Field(min_length=1, max_length=20), BeforeValidator(_mailboxes), shown(rows=1)]
    """Addresses such as soc@example.com, with commas between."""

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
_Certificates = Annotated[str, Field(max_length=20_000), AfterValidator(_certificates)]


class SplunkConfig(UrlConfig):
    url: Annotated[Url, shown("Address", placeholder="https://splunk.example.com:8088")]
    index: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,200}$")] | None = None
    server_name: Annotated[_HostName | None, shown("Name in its certificate")] = None
    """Only if that is not the address's host. Splunk’s stock certificate has SplunkServerDefaultCert."""
    ca_certificate: Annotated[_Certificates | None, shown("Authority of its certificate", rows=2)] = None
    """In PEM. No other is then trusted. For the stock certificate, that is etc/auth/cacert.pem."""


class DatadogConfig(Config):
    url: Annotated[Url, shown("Intake of your site")] = "https://http-intake.logs.datadoghq.com"


class DatadogSecret(Wire):
    api_key: Annotated[Credential, shown("API key")]


class OtlpConfig(UrlConfig):
    def needs_secret(self) -> bool:
        return False


class OtlpSecret(Wire):
    headers: _Headers = {}


class ArchiveConfig(BucketConfig):
    flush_seconds: Annotated[float, Field(ge=0, le=3600), shown(hidden=True)] = 10
    """How long events gather into one object, once the archive has caught up."""


KINDS: dict[str, Kind] = {
    "slack": Kind("Slack", "Alerts in a channel, through an incoming webhook.", Config, UrlSecret),
    "teams": Kind("Teams", "Alerts as cards, through a Workflows webhook.", Config, UrlSecret),
    "pagerduty": Kind(
        "PagerDuty", "An incident for each alert, which follows its status.", PagerDutyConfig, PagerDutySecret
    ),
    "email": Kind("E-mail", "Alerts by mail.", EmailConfig, Wire),
    "webhook": Kind("Webhook", "Signed alerts or events for a program of your own.", UrlConfig, WebhookSecret),
    "splunk": Kind("Splunk", "Events to an HTTP Event Collector.", SplunkConfig, TokenSecret),
    "datadog": Kind("Datadog", "Events as logs.", DatadogConfig, DatadogSecret),
    "otlp": Kind("OpenTelemetry", "Events as logs, by OTLP over HTTP.", OtlpConfig, OtlpSecret),
    "s3": Kind("S3 archive", "Events as a table in a bucket, with signed checkpoints.", ArchiveConfig, BucketSecret),
}
_CAN_SEND: dict[Sends, tuple[str, ...]] = {
    "alerts": ("webhook", "slack", "teams", "pagerduty", "email"),
    "events": ("webhook", "splunk", "datadog", "otlp", "s3"),
}
_SENDS_ALERTS, _SENDS_EVENTS = {"sends": "alerts"}, {"sends": "events"}


def _possible_sends(kind: str) -> list[Sends]:
    return [sends for sends, kinds in _CAN_SEND.items() if kind in kinds]


class DestinationDefinition(Definition):
    kinds = KINDS

    kind: DestinationKind
    sends: Annotated[
        Sends | None, shown(choices={"alerts": "Alerts", "events": "Events"}, required=True, once=True)
    ] = None
    """Only a webhook, which can send either, needs this."""
    start: Annotated[
        Literal["now", "start"], shown("Begin", choices={"now": "Now", "start": "At the start of the log"}, once=True)
    ] = Field("now", alias="from")
    """Where a new destination begins."""
    search: Annotated[str | None, shown("Only events that match", control="search", unless=_SENDS_ALERTS, order=1)] = (
        None
    )
    system_records: Annotated[
        bool, shown("Also Timeline’s own records, such as changes to rules and holds", unless=_SENDS_ALERTS, order=1)
    ] = False
    min_severity: Annotated[Severity | None, shown("Least severity", placeholder="Any")] = None
    """Nothing less severe is sent."""
    historical: Annotated[bool, shown("Also alerts about an imported past", unless=_SENDS_EVENTS)] = False

    @classmethod
    def implied_by(cls, kind: str) -> dict[str, str]:
        first, *others = _possible_sends(kind)
        return {"kind": kind} if others else {"kind": kind, "sends": first}

    @model_validator(mode="after")
    def _can_send(self) -> Self:
        possible = _possible_sends(self.kind)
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
