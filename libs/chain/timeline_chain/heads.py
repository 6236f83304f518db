"""The growing end of a tenant's chain: all that the next link takes from the ones before it."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple, Self

import msgspec

from timeline_chain.checkpoints import Checkpoint, open_checkpoint, sign_checkpoint
from timeline_chain.entries import NO_HASH, VERSION, Hashed, Link, canonical, decode_link
from timeline_chain.keys import SigningKey, VerifierKey
from timeline_chain.merkle import Frontier, split_hashes
from timeline_chain.notes import BadNote
from timeline_contracts.names import SYSTEM_CLASSIFICATION


class StoredHead(NamedTuple):
    """A head as it is stored. The checkpoint's root covers the other two, so its signature covers them too."""

    checkpoint: str
    last_link: str
    frontier: bytes
    """The frontier before the last link."""


class Chained(NamedTuple):
    """What chaining one entry gives."""

    link: Link
    content_hash: bytes
    subtree_hashes: bytes
    """The joined hashes of the subtrees that the entry completes."""


class Head:
    """Extends and signs one tenant's chain. A new one is the head of an empty chain."""

    def __init__(self, tenant: str) -> None:
        self.tenant = tenant
        self.epoch = 1
        self.last_hash = NO_HASH
        self.last_system = 0
        self.frontier = Frontier()
        self.checkpoint: Checkpoint | None = None
        self.stored: StoredHead | None = None
        """As it was last opened or signed."""
        self._last_link = b""
        self._before_last: list[bytes] = []

    @property
    def size(self) -> int:
        return self.frontier.size

    @classmethod
    def after(cls, link: bytes, before: Frontier) -> Self:
        """Build the head whose last link is `link`, unchecked. `before` is the tree without it."""
        fields = decode_link(link)
        head = cls(fields.tenant_id)
        head.frontier = before
        head._advance(fields, link)
        return head

    @classmethod
    def open(cls, tenant: str, stored: StoredHead, trusted: Sequence[VerifierKey]) -> Self:
        """Check a stored head against its signature. Raises `BadNote`, or `UnknownKey`."""
        checkpoint = open_checkpoint(stored.checkpoint, trusted, tenant)
        if None in stored:
            raise BadNote("the link or frontier stored with it is gone")
        try:
            head = cls.after(stored.last_link.encode(), Frontier(checkpoint.size - 1, split_hashes(stored.frontier)))
        except (msgspec.DecodeError, ValueError, RecursionError):
            head = None
        signed = tenant, checkpoint.epoch, checkpoint.root
        if head is None or (head.tenant, head.epoch, head.frontier.root()) != signed:
            raise BadNote("the link and frontier stored with it do not give its root")
        head.checkpoint, head.stored = checkpoint, stored
        return head

    def extend(self, hashed: Hashed, classification: str, timestamp: str, received_at: str) -> Chained:
        """Chain an entry after the last."""
        link = Link(
            classification,
            self.epoch,
            hashed.header_digest.hex(),
            hashed.id_digest.hex(),
            self.last_hash,
            self.last_system,
            received_at,
            self.frontier.size + 1,
            self.tenant,
            timestamp,
            VERSION,
        )
        return Chained(link, *self._advance(link, canonical(link)))

    def _advance(self, link: Link, text: bytes) -> tuple[bytes, bytes]:
        content_hash = sha256(text).digest()
        self.epoch = link.epoch
        self.last_hash = content_hash.hex()
        self.last_system = link.sequence if link.classification == SYSTEM_CLASSIFICATION else link.previous_system
        self._last_link = text
        self._before_last = self.frontier.hashes.copy()
        return content_hash, self.frontier.append(content_hash)

    def sign(self, key: SigningKey) -> StoredHead:
        self.checkpoint = sign_checkpoint(key, self.tenant, self.epoch, self.size, self.frontier.root())
        self.stored = StoredHead(self.checkpoint.note, self._last_link.decode(), b"".join(self._before_last))
        return self.stored
