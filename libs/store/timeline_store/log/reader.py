"""One tenant's chain, read by sequence: entries, the head, and the hashes that proofs are made of."""

from bisect import bisect_right
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import asyncpg

from timeline_chain.entries import id_digest
from timeline_chain.heads import StoredHead
from timeline_chain.merkle import (
    HASH_BYTES,
    Frontier,
    Node,
    Span,
    consistency_spans,
    inclusion_spans,
    leaf_hash,
    root_of,
    span_hash,
    span_nodes,
    spans_between,
    verify_consistency,
    verify_inclusion,
)
from timeline_contracts.names import ACCESS_MODULE, HOLD_RESOURCE, SYSTEM_MODULE, TENANT
from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.database import Connection
from timeline_store.log.rows import ENTRY_BYTES, ENTRY_COLUMNS, time_text, to_view
from timeline_store.pages import page_query

PAGE_ENTRIES = 1000

# Written as a range, the lookup can use only the index on both columns, whatever the statistics say.
BY_ID_DIGEST = "(c.id_digest, c.tenant_id) >= ({digest}, $1) AND (c.id_digest, c.tenant_id) <= ({digest}, $1)"
_LINKS = f"""
    SELECT c.* FROM unnest($2::bytea[]) AS wanted (digest), LATERAL (
        SELECT c.id_digest, c.sequence_number, c.content_hash, {time_text("c.timestamp")}
        FROM timeline.audit_chain c WHERE {BY_ID_DIGEST.format(digest="wanted.digest")} LIMIT 1
    ) c
"""


def _entries(where: str, more: str = "") -> str:
    """Return SQL for a page of entries, in a form whose plan does not depend on the statistics.

    The planner takes a tenant that the statistics lack to have one row. It would then read all its events by time, and
    compare each with each link. So the tenant is hidden from it in a subquery, and the join is a full one, which it can
    only hash or merge. `IS NOT NULL` would let it make that a left join again.
    """
    wanted = f"tenant_id = (SELECT $1::text) AND sequence_number {where}"
    rows = f"""
        SELECT {ENTRY_COLUMNS}, c.content_hash, c.subtrees, {more}
               (e.timestamp, e.classification) IS NOT DISTINCT FROM (c.timestamp, c.classification) AS agrees
        FROM (SELECT * FROM timeline.audit_chain WHERE {wanted}) c
        FULL JOIN (SELECT * FROM timeline.unified_audit_events WHERE {wanted}) e
               ON e.sequence_number = c.sequence_number
        WHERE num_nulls(c.sequence_number) = 0
    """
    return page_query(rows, order="sequence", size=ENTRY_BYTES)


async def list_tenants(conn: Connection) -> list[str]:
    return [row[0] for row in await conn.fetch("SELECT tenant_id FROM timeline.audit_heads ORDER BY tenant_id")]


async def sample_checkpoints(conn: Connection) -> list[str]:
    query = "SELECT checkpoint FROM timeline.audit_heads WHERE checkpoint <> '' LIMIT 1000"
    return [row[0] for row in await conn.fetch(query)]


class Access(NamedTuple):
    """What a reader may see of its tenant's log."""

    visible: Predicate
    """No search, count or completion reaches an event that does not match this."""
    holds: bool
    """Whether it may read why a legal hold was placed, and on whom."""
    access_log: bool = False
    """Whether it may read the events of the access log."""

    @property
    def is_limited(self) -> bool:
        return self.visible != EVERYTHING


WHOLE_LOG = Access(EVERYTHING, holds=True, access_log=True)


class LogReader:
    """Reads one tenant's log, for a worker or, through `Call.reader`, with a caller's `Access`.

    Audit tables have no row-level security, which would rule out COPY and the search index. This is the guard. Every
    `Where` holds the access; reading by sequence does not, so a route first asks which sequences it may show.
    """

    def __init__(self, conn: Connection, tenant: str, access: Access = WHOLE_LOG) -> None:
        if not TENANT.fullmatch(tenant):
            raise ValueError("a reader needs a tenant")
        self.conn, self.tenant, self.access = conn, tenant, access

    def hides(self, row: asyncpg.Record) -> bool:
        """Say whether this entry is an event of the access log, and the reader may not read those."""
        return not self.access.access_log and row["module"] == ACCESS_MODULE

    def withholds(self, row: asyncpg.Record) -> bool:
        """Say whether the identity and the content of this entry are kept from the reader."""
        return not self.access.holds and (row["module"], row["resource_type"]) == (SYSTEM_MODULE, HOLD_RESOURCE)

    def view(self, row: asyncpg.Record) -> dict[str, Any]:
        """Return an entry as the API shows it to this reader."""
        view = to_view(row)
        if self.withholds(row) and "id" in view:
            view = {key: value for key, value in view.items() if key not in ("note", "details", "description", "diff")}
            view["withheld"] = ["identity", "content"]
        return view

    async def head(self) -> StoredHead | None:
        """The stored head, unchecked. None for an empty chain."""
        query = "SELECT checkpoint, last_link, frontier FROM timeline.audit_heads WHERE tenant_id = $1"
        row = await self.conn.fetchrow(query, self.tenant)
        return StoredHead(*row) if row and row["checkpoint"] else None

    async def end(self) -> tuple[int, int]:
        """The epoch and the sequence of the last stored link, whatever the head says."""
        query = """SELECT epoch, sequence_number FROM timeline.audit_chain
                   WHERE tenant_id = $1 ORDER BY sequence_number DESC LIMIT 1"""
        row = await self.conn.fetchrow(query, self.tenant)
        return (row[0], row[1]) if row else (1, 0)

    async def last_link(self) -> int:
        return (await self.end())[1]

    async def page(self, first: int, last: int, *, search_text: bool = False) -> list[asyncpg.Record]:
        """Rows for `to_entry`, in order from `first`. It may stop before `last`: go on after its last row."""
        query = _entries("BETWEEN $2 AND $3", "e.search_text," if search_text else "")
        return await self.conn.fetch(query, self.tenant, first, min(last, first + PAGE_ENTRIES - 1))

    async def page_of(self, sequences: Sequence[int]) -> list[asyncpg.Record]:
        """As `page`, for the first of these sorted sequences."""
        return await self.conn.fetch(_entries("= ANY($2::bigint[])"), self.tenant, sequences[:PAGE_ENTRIES])

    async def sequence_of(self, event_id: str) -> int | None:
        """Also of an event that has been purged."""
        query = f"SELECT sequence_number FROM timeline.audit_chain c WHERE {BY_ID_DIGEST.format(digest='$2')}"
        found: int | None = await self.conn.fetchval(query, self.tenant, id_digest(event_id))
        return found

    async def links_of(self, id_digests: Sequence[bytes]) -> list[asyncpg.Record]:
        """The id digest, sequence, content hash and time of each of these ids that is taken, purged or not."""
        return await self.conn.fetch(_LINKS, self.tenant, id_digests)

    async def sent(self, column: str, among: Sequence[str] | None = None) -> set[str]:
        """Return the values of `module` or of `action` that the tenant has sent: all, or those among some."""
        query = f"""SELECT DISTINCT {column} FROM timeline.audit_catalog
                    WHERE tenant_id = $1 AND ($2::text[] IS NULL OR {column} = ANY($2))"""
        return {row[0] for row in await self.conn.fetch(query, self.tenant, among)}

    async def nodes(self, spans: Iterable[Span]) -> dict[Node, bytes]:
        """The stored hashes that these spans need. One that is gone reads as zeros, so no proof with it holds."""
        nodes = {node for span in spans for node in span_nodes(span)}
        query = """SELECT sequence_number, content_hash, subtrees FROM timeline.audit_chain
                   WHERE tenant_id = $1 AND sequence_number = ANY($2::bigint[])"""
        rows = await self.conn.fetch(query, self.tenant, list({node.size for node in nodes}))
        stored = {size: leaf_hash(content_hash or b"") + (subtrees or b"") for size, content_hash, subtrees in rows}
        return {
            node: stored.get(node.size, b"")[node.level * HASH_BYTES :][:HASH_BYTES].ljust(HASH_BYTES, b"\0")
            for node in nodes
        }

    async def _hashes(self, spans: list[Span]) -> list[bytes]:
        nodes = await self.nodes(spans)
        return [span_hash(span, nodes) for span in spans]

    async def frontier(self, size: int) -> Frontier:
        nodes = await self.nodes([(0, size)])
        return Frontier(size, (nodes[node] for node in span_nodes((0, size))))

    async def inclusion_proof(self, sequence: int, size: int) -> list[bytes]:
        return await self._hashes(inclusion_spans(sequence - 1, size))

    async def inclusion_proofs(self, sequences: Iterable[int], size: int) -> dict[int, list[bytes]]:
        paths = {sequence: inclusion_spans(sequence - 1, size) for sequence in sequences}
        spans = list({span for path in paths.values() for span in path})
        hashes = dict(zip(spans, await self._hashes(spans), strict=True))
        return {sequence: [hashes[span] for span in path] for sequence, path in paths.items()}

    async def included(self, content_hashes: Mapping[int, bytes], size: int, root: bytes) -> set[int]:
        """Those of these sequences whose given content hash is in the tree with this root."""
        leaves = {at: leaf_hash(digest) for at, digest in sorted(content_hashes.items()) if 1 <= at <= size}
        gaps = spans_between([at - 1 for at in leaves], size)
        known = dict(zip(gaps, await self._hashes(gaps), strict=True))
        if root_of(known | {(at - 1, at): leaf for at, leaf in leaves.items()}, size) == root:
            return set(leaves)
        proofs = await self.inclusion_proofs(leaves, size)
        return {at for at, leaf in leaves.items() if verify_inclusion(leaf, at - 1, size, proofs[at], root)}

    async def pages_of(self, sequences: Iterable[int]) -> AsyncIterator[list[asyncpg.Record]]:
        """The rows of all these sequences, in order."""
        wanted = sorted(sequences)
        while wanted:
            rows = await self.page_of(wanted)
            last = rows[-1]["sequence"] if rows else wanted[:PAGE_ENTRIES][-1]
            wanted = wanted[bisect_right(wanted, last) :]
            if rows:
                yield rows

    async def records(self, action: str, after: int = 0) -> list[int]:
        """The sequences of the system records with this action, on the database's word."""
        query = f"""SELECT sequence_number FROM timeline.unified_audit_events WHERE tenant_id = $1
                    AND module = '{SYSTEM_MODULE}' AND action = $2 AND sequence_number > $3 ORDER BY 1"""
        return [row[0] for row in await self.conn.fetch(query, self.tenant, action, after)]

    async def consistency_proof(self, old_size: int, new_size: int) -> list[bytes]:
        return await self._hashes(consistency_spans(old_size, new_size))

    async def extends(self, old_size: int, old_root: bytes, new_size: int, new_root: bytes) -> bool:
        """Whether the stored hashes prove that the new tree starts with the old one."""
        if not 0 < old_size <= new_size:
            return False
        proof = await self.consistency_proof(old_size, new_size)
        return verify_consistency(old_size, old_root, new_size, new_root, proof)
