"""NATS subjects and the streams that hold them. A tenant id is always one token."""

AUDIT_STREAM = "TIMELINE_AUDIT"
HEADS_STREAM = "TIMELINE_HEADS"


def audit_ingest(tenant: str) -> str:
    return f"timeline.audit.ingest.{tenant}"


def audit_head(tenant: str) -> str:
    return f"timeline.audit.head.{tenant}"


def tenant_of(subject: str) -> str:
    """The last token. The broker does not check that it is a valid tenant id, so the caller must."""
    return subject.rpartition(".")[2]
