"""Ids for events that have none, the same on every import."""

import hashlib
import sqlite3
from typing import Any

import msgspec

from timeline_contracts import jsontext
from timeline_contracts.former_ids import Ids
from timeline_formats.sources.secrets import ids_from

# Logs hold the ids made from this spelling: changing it would store every such event again.
_canonical = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


class ContentIds:
    """Makes the ids of one file's events. SQLite spills the counts to a temporary file, so that memory stays flat."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def next_ids(self, content: dict[str, Any]) -> Ids:
        """Records that differ only in a secret are numbered as equal ones are."""
        return ids_from(content, self._next_id)

    def _next_id(self, event: dict[str, Any]) -> str:
        """An id of two parts: the digest of the content, and how often that has occurred."""
        try:
            text = _canonical(event)
        except UnicodeEncodeError:
            text = _canonical(jsontext.well_formed(event))
        digest = hashlib.sha256(text).digest()[:16]
        count = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        [(times,)] = self._db.execute(count, (digest,))
        return f"import-{digest.hex()}-{times}"

    def close(self) -> None:
        self._db.close()
