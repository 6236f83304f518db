"""Sealing connectors' credentials under TIMELINE_CONNECTOR_KEY, with AES-256-GCM."""

import os
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from timeline_contracts import jsontext
from timeline_contracts.connectors.base import Definition
from timeline_contracts.errors import Refusal
from timeline_runtime.settings import Settings

_NONCE_BYTES = 12  # The usual size for GCM. Stored secrets depend on it, so it cannot change.


class CannotOpen(Exception):
    """The secret was sealed under a key that this process lacks, or for another purpose."""


def purpose_of(tenant: str, connector_id: str, definition: Definition) -> bytes:
    """Name what a connector's secret is sealed for.

    Whoever can write to the database can then neither give a secret to another connector nor send it elsewhere.
    """
    return jsontext.encode([tenant, connector_id, definition.kind, definition.typed_config().address()])


class Vault:
    """Seals under the first of the operator's keys, and opens under any of them."""

    def __init__(self, settings: Settings) -> None:
        self._ciphers = [
            AESGCM(HKDF(SHA256(), 32, salt=None, info=b"timeline connector secrets").derive(key.encode()))
            for key in settings.connector_keys
        ]

    def seal(self, plain: bytes, purpose: bytes) -> bytes:
        if not self._ciphers:
            detail = "Connectors need a key for their credentials, and the operator has not set TIMELINE_CONNECTOR_KEY."
            raise Refusal(409, "connector_key_missing", detail)
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._ciphers[0].encrypt(nonce, plain, purpose)

    def open(self, sealed: bytes, purpose: bytes) -> bytes:
        return _open(self._ciphers, sealed, purpose)

    def resealed(self, sealed: bytes, purpose: bytes) -> bytes | None:
        """Seal a secret of an older key under the first. None if it is under the first already, or under none."""
        try:
            return self.seal(_open(self._ciphers[1:], sealed, purpose), purpose)
        except CannotOpen:
            return None


def _open(ciphers: list[AESGCM], sealed: bytes, purpose: bytes) -> bytes:
    for cipher in ciphers:
        with suppress(InvalidTag, ValueError):
            return cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], purpose)
    raise CannotOpen
