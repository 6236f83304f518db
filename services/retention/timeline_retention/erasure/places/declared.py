"""Places that need only be declared: some columns of a table, or some fields of a temporal store.

In the fields that a place `erases`, each text that names the person becomes `[REDACTED]`. The fields that it `keeps`
are searched and reported, and never changed. `owner` is a field that holds an actor id, whose rows go into that actor's
access report. A field is a name or a path such as `rule.name`, in which a list stands for each of its items.
A store's other fields are reported too if they may name the person, so an undeclared one hides nothing.

Legal holds are about events, and do not reach these places.
"""

from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from timeline_contracts import jsontext
from timeline_retention.erasure import plans
from timeline_retention.erasure.marks import Marks
from timeline_retention.erasure.person import Person
from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.redaction import redacted
from timeline_retention.erasure.search import Search, in_turn
from timeline_store.database import Connection
from timeline_store.governance.redactions import FieldEdit, Redaction, rewrite_version

_PAGE = 500
_ROWS_PER_LOCK = 50  # The tenant's appends wait while these are rewritten.


class Row(NamedTuple):
    id: str
    """What an answer calls it. The versions of one subject of a store share it."""
    address: Any
    """What finds the row again, and the page after it."""
    fields: dict[str, Any]


@dataclass
class FoundRows(Found):
    """Its keys are the rows' ids."""

    rows: list[Row] = field(default_factory=list)
    """All that concern the person."""


def _values_at(value: Any, path: Sequence[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _values_at(item, path)
    elif isinstance(value, dict) and path[0] in value:
        yield from _values_at(value[path[0]], path[1:])


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a JSON value, after its path."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, f"{path}.{name}" if path else name)


def _redacted_at(value: Any, path: Sequence[str], marks: Marks) -> Any:
    if not path:
        return redacted(value, marks)
    if isinstance(value, list):
        return [_redacted_at(item, path, marks) for item in value]
    if isinstance(value, dict) and path[0] in value:
        return value | {path[0]: _redacted_at(value[path[0]], path[1:], marks)}
    return value


class _DeclaredPlace(Place[FoundRows]):
    def __init__(self, name: str, table: str, erases: Sequence[str], keeps: Sequence[str], owner: str | None) -> None:
        self.name, self.tables = name, (table,)
        self.erases, self.keeps, self.owner = erases, keeps, owner
        self.deletes = self.privileged = False

    @abstractmethod
    async def _page(self, conn: Connection, tenant: str, after: Any) -> list[Row]:
        """Read the rows after the one with this address, or for None the first."""

    @abstractmethod
    async def _redact(self, conn: Connection, tenant: str, row: Row, marks: Marks) -> None:
        """Lock a row, read it again, and write it back as `_clean` gives it."""

    def _clean(self, fields: dict[str, Any], marks: Marks) -> dict[str, Any]:
        for path in self.erases:
            fields = _redacted_at(fields, path.split("."), marks)
        return fields

    async def find(self, search: Search, earlier: FoundRows | None) -> FoundRows:
        found, after = FoundRows(), None
        while True:
            async with search.db.reading() as conn:
                rows = await self._page(conn, search.tenant, after)
            found.rows += await in_turn(list, (row for row in rows if self._judge(row, search, found)))
            if len(rows) < _PAGE:
                return found
            after = rows[-1].address

    def _judge(self, row: Row, search: Search, found: FoundRows) -> bool:
        """Note what a row has of the person, and say whether it concerns them."""
        person, is_this_job = search.person, row.id == search.order.job_id
        # The erasure's own job keeps saying who asked for it, even if that was the person.
        clean = row.fields if is_this_job else self._clean(row.fields, person.telling)
        is_theirs = bool(self.owner and person.actor_id in _values_at(row.fields, self.owner.split(".")))
        if concerns_them := clean != row.fields or (is_theirs and self.deletes):
            found.removable.add(row.id)
            if self.deletes:
                return True
        for path in (*self.erases, *self.keeps):
            values = [value for value in _values_at(clean, path.split(".")) if value]
            if values and (reason := person.trace_in(values, "setting")):
                found.keep(f"{self.name}.{path}", "setting" if path in self.keeps else reason, row.id)
                concerns_them = True
        for path in self._others_naming(clean, person):
            found.keep(f"{self.name}.{path}", "setting", row.id)
            concerns_them = True
        return concerns_them or is_theirs

    def _others_naming(self, fields: dict[str, Any], person: Person) -> dict[str, str]:
        """Give the texts that name the person outside the declared fields, by their paths."""
        declared = tuple(f"{path}." for path in (*self.erases, *self.keeps))
        others = [(path, text) for path, text in _texts(fields) if not f"{path}.".startswith(declared)]
        if not person.trace_in([text for _, text in others], "setting"):
            return {}
        return {path: text for path, text in others if person.trace_in(text, "setting")}

    async def remove(self, search: Search, found: FoundRows) -> int:
        assert search.fence
        rows, marks = [row for row in found.rows if row.id in found.removable], search.person.telling
        for start in range(0, len(rows), _ROWS_PER_LOCK):
            async with search.ledger.locked() as log:
                await search.fence(log.conn)
                edits = []
                for row in rows[start : start + _ROWS_PER_LOCK]:
                    await self._redact(log.conn, search.tenant, row, marks)
                    edits += self._edits(row, marks)
                if edits:
                    await plans.record_redaction(log, search.order.job_id, Redaction(fields=edits))
        return len(found.removable)

    def _edits(self, row: Row, marks: Marks) -> list[FieldEdit]:
        """Name the fields that a row loses, and that must go again after a restore."""
        return []

    async def report(self, search: Search, found: FoundRows) -> AsyncIterator[dict[str, Any]]:
        if self.privileged:
            search.left_out["privileged"] += len({row.id for row in found.rows})
            return
        person, told = search.person, None
        for row in found.rows:
            why = ["named"] * (row.id in found.removable) + found.why(row.id)
            fields = self._declared(row.fields) | self._others_naming(row.fields, person)
            item = {"id": row.id} | {path: value for path, value in fields.items() if person.is_mentioned_in(value)}
            if item != told:  # The versions of one subject follow each other, and are often alike here.
                told = item
                yield {"why": why or ["own"], "item": item}

    def _declared(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Give the declared fields alone, so that no secret beside them reaches a report."""
        paths = filter(None, (*self.erases, *self.keeps, self.owner))
        values = {path: list(_values_at(fields, path.split("."))) for path in paths}
        return {path: found[0] if len(found) == 1 else found for path, found in values.items() if found}


class TableColumns(_DeclaredPlace):
    """Text, array or JSON columns of a table that has a `tenant_id`. `key` is the rest of its primary key.

    If it `deletes`, a row goes whole when the person is its owner, or a column that it `erases` names them.
    """

    def __init__(
        self,
        name: str,
        table: str,
        *,
        key: Sequence[str],
        erases: Sequence[str] = (),
        keeps: Sequence[str] = (),
        owner: str | None = None,
        deletes: bool = False,
    ) -> None:
        super().__init__(name, table, erases, keeps, owner)
        self.key, self.deletes = key, deletes

        def columns(*paths: str | None) -> list[str]:
            return sorted({path.partition(".")[0] for path in paths if path})

        def as_json(names: Sequence[str]) -> str:
            return "json_build_object({})::text".format(", ".join(f"'{name}', \"{name}\"" for name in names))

        def listed(names: Sequence[str]) -> str:
            return ", ".join(f'"{name}"' for name in names)

        def from_json(names: Sequence[str], parameter: str) -> str:
            return f"(SELECT {listed(names)} FROM json_populate_record(NULL::{table}, {parameter}::text::json))"

        select = f"""SELECT concat_ws('/', {listed(key)}), {as_json(key)}, {as_json(columns(*erases, *keeps, owner))}
                     FROM {table}"""
        this_row = f"tenant_id = $1 AND ({listed(key)}) = {from_json(key, '$2')}"
        self._select_page = f"""
            {select} WHERE tenant_id = $1 AND ($2::text IS NULL OR ({listed(key)}) > {from_json(key, "$2")})
            ORDER BY {listed(key)} LIMIT {_PAGE}"""
        self._lock = f"{select} WHERE {this_row} FOR UPDATE"
        self._delete = f"DELETE FROM {table} WHERE {this_row}"
        erased = columns(*erases)
        self._update = f"UPDATE {table} SET ({listed(erased)}) = {from_json(erased, '$3')} WHERE {this_row}"

    async def _page(self, conn: Connection, tenant: str, after: Any) -> list[Row]:
        rows = await conn.fetch(self._select_page, tenant, after)
        return [Row(row_id, address, jsontext.parse(fields.encode())) for row_id, address, fields in rows]

    async def _redact(self, conn: Connection, tenant: str, row: Row, marks: Marks) -> None:
        if self.deletes:
            await conn.execute(self._delete, tenant, row.address)
        for _, _, fields in await conn.fetch(self._lock, tenant, row.address):
            clean = self._clean(jsontext.parse(fields.encode()), marks)
            await conn.execute(self._update, tenant, row.address, jsontext.encode(clean).decode())


_VERSIONS = f"""
    SELECT subject_id, tx_id, value, actor_id
    FROM timeline.temporal_events e LEFT JOIN timeline.temporal_transactions t USING (tx_id)
    WHERE e.store = $1 AND e.tenant_id = $2 AND (subject_id, tx_id) > ($3, $4) ORDER BY subject_id, tx_id LIMIT {_PAGE}
"""
_SUBJECT = "store = $1 AND tenant_id = $2 AND subject_id = $3"
_CHANGED_BY = "changedBy"


class StoreFields(_DeclaredPlace):
    """Fields of a temporal store's values, in every version that its history has. Who made each change is kept.

    A `privileged` store is left out of access reports.
    """

    def __init__(
        self,
        name: str,
        store: str,
        *,
        erases: Sequence[str] = (),
        keeps: Sequence[str] = (),
        owner: str | None = None,
        privileged: bool = False,
    ) -> None:
        super().__init__(name, f"store:{store}", erases, (*keeps, _CHANGED_BY), owner)
        self._store, self.privileged = store, privileged

    def _edits(self, row: Row, marks: Marks) -> list[FieldEdit]:
        subject, version = row.address
        lost = (path for path in self.erases if _redacted_at(row.fields, path.split("."), marks) != row.fields)
        return [FieldEdit(self._store, subject, version, path) for path in lost]

    async def _page(self, conn: Connection, tenant: str, after: Any) -> list[Row]:
        return [
            Row(subject, (subject, version), jsontext.parse((value or "{}").encode()) | {_CHANGED_BY: actor})
            for subject, version, value, actor in await conn.fetch(_VERSIONS, self._store, tenant, *after or ("", 0))
        ]

    async def _redact(self, conn: Connection, tenant: str, row: Row, marks: Marks) -> None:
        subject, tx_id = row.address
        version = self._store, tenant, subject, tx_id
        await conn.execute(f"SELECT FROM timeline.temporal_current WHERE {_SUBJECT} FOR UPDATE", *version[:3])
        query = f"SELECT value FROM timeline.temporal_events WHERE {_SUBJECT} AND tx_id = $4 FOR UPDATE"
        if value := await conn.fetchval(query, *version):
            clean = jsontext.encode(self._clean(jsontext.parse(value.encode()), marks)).decode()
            await rewrite_version(conn, *version, clean)
