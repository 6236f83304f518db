"""NATS subjects and the streams that hold them. A tenant id is always one token."""

AUDIT_STREAM = "TIMELINE_AUDIT"
HEADS_STREAM = "TIMELINE_HEADS"
EVENTS_STREAM = "TIMELINE_EVENTS"
DISPOSITIONS_STREAM = "TIMELINE_DISPOSITIONS"
JOBS_STREAM = "TIMELINE_JOBS"
ALERTS_STREAM = "TIMELINE_ALERTS"
HEALTH_STREAM = "TIMELINE_HEALTH"
WITHDRAWALS_STREAM = "TIMELINE_WITHDRAWALS"
WITNESS_BUCKET = "TIMELINE_WITNESS"
ALERTS = "timeline.anomaly.>"
_UNMAPPED = "timeline.audit.unmapped."
HEALTH = "timeline.health"
CONNECTOR_TESTS = "timeline.connectors.test"


def audit_ingest(tenant: str) -> str:
    return f"timeline.audit.ingest.{tenant}"


def unmapped_record(format_name: str, tenant: str) -> str:
    """No stream takes this. It is the subject of a dead letter that holds another system's record."""
    return f"{_UNMAPPED}{format_name}.{tenant}"


def format_of(subject: str) -> str | None:
    """The format that an `unmapped_record` subject names, and None for any other subject."""
    return subject.split(".")[-2] if subject.startswith(_UNMAPPED) else None


def audit_head(tenant: str) -> str:
    return f"timeline.audit.head.{tenant}"


def withdrawal(digest: str, tenant: str) -> str:
    return f"timeline.withdrawals.{digest}.{tenant}"


def events(tenant: str) -> str:
    return f"timeline.events.{tenant}"


def dispositions(tenant: str) -> str:
    return f"timeline.findings.dispositions.{tenant}"


def job(kind: str, tenant: str) -> str:
    return f"timeline.jobs.{kind}.{tenant}"


def alert(tenant: str, severity: str, rule_kind: str) -> str:
    return f"timeline.anomaly.{tenant}.{severity}.{rule_kind}"


def tenant_of(subject: str) -> str:
    """Return a subject's last token. The broker does not check that it is a valid tenant id, so the caller must."""
    return subject.rpartition(".")[2]
