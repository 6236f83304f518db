"""The identity envelope, by which a gateway or a service vouches for a caller with a shared key."""

import base64
import hmac

from pydantic import ConfigDict, ValidationError

from timeline_contracts.wire import Time, Wire

HEADER = "X-StellaOps-Identity-Envelope"
SIGNATURE_HEADER = "X-StellaOps-Identity-Envelope-Signature"


class Envelope(Wire):
    model_config = ConfigDict(extra="ignore")

    subject: str
    tenant: str | None = None
    scopes: list[str] | str = []
    issued_at_utc: Time
    expires_at_utc: Time


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _signature(text: str, key: str) -> str:
    return _base64url(hmac.digest(key.encode(), text.encode(), "sha256"))


def envelope_headers(envelope: Envelope, key: str) -> dict[str, str]:
    text = _base64url(envelope.model_dump_json().encode())
    return {HEADER: text, SIGNATURE_HEADER: _signature(text, key)}


def open_envelope(text: str, signature: str, key: str) -> Envelope:
    """Check the signature, but not the times. Raises `ValueError`."""
    if not (text + signature).isascii() or not hmac.compare_digest(signature, _signature(text, key)):
        raise ValueError("its signature is wrong")
    try:
        return Envelope.model_validate_json(base64.urlsafe_b64decode(text + "=="))
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc'])) or 'its JSON'}: {fault['msg']}") from None
