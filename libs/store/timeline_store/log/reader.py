"""The one way to read a tenant's log. The longer statements behind its methods are in `sql/`."""

from bisect import bisect_right
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

import asyncpg

from timeline_chain.entries import canonical, id_digest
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
from timeline_chain.records import Removal
from timeline_contracts.answers import Stats
from timeline_contracts.governance import HoldScope
from timeline_contracts.names import ACCESS_MODULE, HOLD_RESOURCE, SYSTEM_MODULE, TENANT
from timeline_contracts.search_answers import Aggregate, FieldValue
from timeline_detection.events import HEADERS, Reading, RuleEvent
from timeline_search.fields import Field
from timeline_search.tree import Compare, Equals, Predicate, leaves
from timeline_store.database import Connection
from timeline_store.expiry import Expiry, PurgeCounts
from timeline_store.log.entries import StoredEntry, StoredLink
from timeline_store.log.questions import WHOLE_LOG, Access, Cluster, Grouping, Key, Nearby, Order, is_plain
from timeline_store.log.sql import by_sequence, correlations, grouping, listing, removing, rule_events, sampling, stats
from timeline_store.log.sql.counting import Counts
from timeline_store.log.sql.where import Scope, Where
from timeline_store.pages import PAGE_BYTES

PAGE_ENTRIES = 1000
"""The most entries in a page that is read by sequence. A page of large entries ends sooner, at `PAGE_BYTES`."""

_LEAST_MILLISECONDS = 100  # A shorter time limit could cut off the very statement that lifts it.
_LIFT_LIMIT = "ROLLBACK TO time_limit; RELEASE time_limit"


class OutOfTime(Exception):
    """The time of `LogReader.time_limit` ran out."""


class LogReader:
    """Reads one tenant's log in one transaction, for a worker or, through `Call.reader`, with a caller's `Access`.

    The log's tables have no row-level security, which would rule out COPY and the search index, so this is the guard.
    Every method that takes a predicate keeps to the access. The others do not, so a route that reads by sequence first
    asks which sequences it may show. All answers are on the database's word until a verifier has checked them.
    """

    def __init__(self, conn: Connection, tenant: str, access: Access = WHOLE_LOG) -> None:
        if not TENANT.fullmatch(tenant):
            raise ValueError("a reader needs a tenant")
        self.tenant, self.access = tenant, access
        self._conn, self._scope = conn, Scope(conn, tenant, access)

    # What this reader may be shown.

    def hides(self, stored: StoredEntry) -> bool:
        """Say whether this entry is an event of the access log, and the reader may not read those."""
        return not self.access.access_log and stored.module == ACCESS_MODULE

    def withholds(self, stored: StoredEntry) -> bool:
        """Say whether the identity and the content of this entry are kept from the reader."""
        return not self.access.holds and (stored.module, stored.resource_type) == (SYSTEM_MODULE, HOLD_RESOURCE)

    def view(self, stored: StoredEntry) -> dict[str, Any]:
        """Return an entry as the API shows it to this reader."""
        view = stored.view()
        if self.withholds(stored) and "id" in view:
            view = {key: value for key, value in view.items() if key not in ("note", "details", "description", "diff")}
            view["withheld"] = ["identity", "content"]
        return view

    # The head and the end.

    async def head(self) -> StoredHead | None:
        """Return the stored head, unchecked, or None for an empty log."""
        query = "SELECT checkpoint, last_link, frontier FROM timeline.audit_heads WHERE tenant_id = $1"
        row = await self._conn.fetchrow(query, self.tenant)
        return StoredHead(*row) if row and row["checkpoint"] else None

    async def end(self) -> tuple[int, int]:
        """Return the epoch and the sequence of the last stored link, whatever the head says."""
        query = """SELECT epoch, sequence_number FROM timeline.audit_chain
                   WHERE tenant_id = $1 AND sequence_number IS NOT NULL ORDER BY sequence_number DESC LIMIT 1"""
        row = await self._conn.fetchrow(query, self.tenant)
        return (row[0], row[1]) if row else (1, 0)

    async def last_link(self) -> int:
        return (await self.end())[1]

    async def next_link(self, after: int) -> int | None:
        """Return the sequence of the first stored link after this one, which shows where a gap ends."""
        query = "SELECT min(sequence_number) FROM timeline.audit_chain WHERE tenant_id = $1 AND sequence_number > $2"
        found: int | None = await self._conn.fetchval(query, self.tenant, after)
        return found

    async def first_outside(self, size: int) -> tuple[int | None, str | None] | None:
        """Return the sequence and the id of the first thing stored that is not among the entries 1 to `size`."""
        row = await self._conn.fetchrow(f"{by_sequence.FIRST_OUTSIDE} ORDER BY 1, 2 LIMIT 1", self.tenant, size)
        return None if row is None else (row[0], row[1])

    # Entries by their sequences and ids.

    async def page(self, first: int, last: int, *, search_text: bool = False) -> list[StoredEntry]:
        """Return entries in order from `first`. The page may stop before `last`: go on after its last entry."""
        last = min(last, first + PAGE_ENTRIES - 1)
        return await by_sequence.entries(self._scope, "BETWEEN $2 AND $3", first, last, search_text=search_text)

    async def page_of(self, sequences: Sequence[int]) -> list[StoredEntry]:
        """Return a page with the first of these sequences, which must be sorted."""
        return await by_sequence.entries(self._scope, "= ANY($2::bigint[])", sequences[:PAGE_ENTRIES])

    async def pages_of(self, sequences: Iterable[int]) -> AsyncIterator[list[StoredEntry]]:
        """Yield the entries with all these sequences, in order, a page at a time."""
        wanted = sorted(sequences)
        while wanted:
            page = await self.page_of(wanted)
            last = page[-1].sequence if page else wanted[:PAGE_ENTRIES][-1]
            wanted = wanted[bisect_right(wanted, last) :]
            if page:
                yield page

    async def sequence_of(self, event_id: str) -> int | None:
        """Return the sequence of the event with this id, even if it has been purged."""
        return next((link.sequence for link in await self.links_of([id_digest(event_id)])), None)

    async def links_of(self, id_digests: Sequence[bytes]) -> list[StoredLink]:
        """Return the links of those of these ids that are taken."""
        return [StoredLink(*row) for row in await self._conn.fetch(by_sequence.LINKS_OF, self.tenant, id_digests)]

    async def links_at(self, sequences: Iterable[int]) -> list[StoredLink]:
        """Return the links with these sequences, in order."""
        return [StoredLink(*row) for row in await self._conn.fetch(by_sequence.LINKS_AT, self.tenant, list(sequences))]

    async def extract(self, pattern: str, sequences: Sequence[int]) -> dict[int, str]:
        """Return what a regular expression's group finds in the content of each of these entries, if anything."""
        query = """SELECT sequence_number, substring(content FROM $3::text) FROM timeline.unified_audit_events
                   WHERE tenant_id = $1 AND sequence_number = ANY($2::bigint[])"""
        return {at: found for at, found in await self._conn.fetch(query, self.tenant, sequences, pattern) if found}

    # System records.

    async def records(
        self, *actions: str, after: int = 0, resource_type: str | None = None, about: Sequence[str] | None = None
    ) -> list[int]:
        """List in order the system records with these actions. `about` has the ids of the only resources wanted."""
        tests = {
            "sequence_number > ${}": after,
            "resource_type = ${}": resource_type,
            "resource_id = ANY(${}::text[])": about,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        wanted = " AND ".join(test.format(place) for place, test in enumerate(given, start=3))
        # Each action is looked up by itself. For `= ANY`, a partition that looks empty is read by its primary key.
        query = f"""
            SELECT sequence_number FROM unnest($2::text[]) asked (action), LATERAL (
                SELECT sequence_number FROM timeline.unified_audit_events
                WHERE tenant_id = $1 AND module = '{SYSTEM_MODULE}' AND action = asked.action AND {wanted} OFFSET 0
            ) found ORDER BY 1
        """
        return [row[0] for row in await self._conn.fetch(query, self.tenant, actions, *given.values())]

    async def read_records(self, *actions: str, about: Sequence[str] | None = None) -> list[StoredEntry]:
        """Return the entries that `records` lists."""
        return [stored async for page in self.pages_of(await self.records(*actions, about=about)) for stored in page]

    async def system_chain(self, last: int, after: int, limit: int) -> list[int]:
        """List up to `limit` system records from the one at `last` backwards, by the links' `previous_system`."""
        query = f"{by_sequence.SYSTEM_CHAIN} LIMIT {limit}"
        return [row[0] for row in await self._conn.fetch(query, self.tenant, last, after)]

    # Selecting.

    async def select(
        self, predicate: Predicate, order: Order, limit: int, *, after: Key | None = None, max_bytes: int = PAGE_BYTES
    ) -> tuple[list[StoredEntry], bool]:
        """Return a page of the events that match, and whether more follow."""
        return await listing.page(self._scope, predicate, order, limit, after, max_bytes)

    async def matching(self, predicate: Predicate, first: int, last: int) -> list[int]:
        """List in order the sequences from `first` to `last` whose events match."""
        where = Where(self._scope, predicate)
        between = f"e.sequence_number BETWEEN {where.bind(first)} AND {where.bind(last)}"
        query = f"SELECT sequence_number FROM timeline.unified_audit_events e WHERE {where} AND {between} ORDER BY 1"
        return [row[0] for row in await where.fetch(query)]

    async def matching_among(self, predicate: Predicate, sequences: Collection[int]) -> set[int]:
        """Return those of these sequences whose events match."""
        where = Where(self._scope, predicate)
        among = f"e.sequence_number = ANY({where.bind(sorted(sequences))}::bigint[])"
        query = f"SELECT sequence_number FROM timeline.unified_audit_events e WHERE {where} AND {among}"
        return {row[0] for row in await where.fetch(query)}

    async def has_module(self, module: str, first: int, last: int) -> bool:
        """Say whether an event of this module is among the entries `first` to `last`."""
        query = """SELECT true FROM timeline.unified_audit_events
                   WHERE tenant_id = $1 AND module = $2 AND sequence_number BETWEEN $3 AND $4 LIMIT 1"""
        was_sent = await self.sent("module", among=[module])
        return bool(was_sent and await self._conn.fetchval(query, self.tenant, module, first, last))

    async def has_import(self, name: str, after: int) -> bool:
        """Say whether an entry after this sequence was sent as history under this name. It reads all their headers."""
        member = canonical({"history": name}).decode().strip("{}")
        query = """SELECT EXISTS (SELECT FROM timeline.unified_audit_events
                                  WHERE tenant_id = $1 AND sequence_number > $2 AND strpos(provenance, $3) > 0)"""
        return bool(await self._conn.fetchval(query, self.tenant, after, member))

    def is_indexed(self, predicate: Predicate) -> bool:
        """Say whether an index can show that nothing matches. For a wildcard, every event would have to be read."""
        if is_plain(predicate):
            return all(isinstance(leaf, Equals | Compare) for leaf, _ in leaves(predicate))
        return Where(self._scope, predicate).index_test(predicate, sparse=True) is not None

    @asynccontextmanager
    async def time_limit(self, seconds: float) -> AsyncIterator[None]:
        """Raise `OutOfTime` from a read in the block that takes longer than this, and keep the reader usable."""
        milliseconds = max(int(seconds * 1000), _LEAST_MILLISECONDS)
        await self._conn.execute(f"SAVEPOINT time_limit; SET LOCAL statement_timeout = {milliseconds}")
        try:
            yield
        except (asyncpg.QueryCanceledError, OutOfTime):
            await self._conn.execute(_LIFT_LIMIT)
            raise OutOfTime from None
        await self._conn.execute(_LIFT_LIMIT)

    # Counting and grouping.

    async def count(self, predicate: Predicate) -> int:
        """Count the events that match, exactly."""
        return await (await Counts.of(self._scope, predicate)).total()

    async def group(self, predicate: Predicate, by: Grouping) -> Aggregate:
        """Count the events that match by the values of any fields, exactly."""
        return await grouping.aggregate(self._scope, predicate, by)

    async def stats(self, predicate: Predicate) -> Stats:
        """Count the events that match by their facets, their actors, their resources and their time, all at once."""
        return await stats.stats(self._scope, predicate)

    async def sent(self, column: str, among: Sequence[str] | None = None) -> set[str]:
        """Return the values of `module` or of `action` that the tenant has sent: all, or those among some."""
        query = f"""SELECT DISTINCT {column} FROM timeline.audit_catalog
                    WHERE tenant_id = $1 AND ($2::text[] IS NULL OR {column} = ANY($2))"""
        return {row[0] for row in await self._conn.fetch(query, self.tenant, among)}

    async def common_values(self, predicate: Predicate, field: Field, prefix: str, limit: int) -> list[FieldValue]:
        """Return a field's commonest values in the newest events that match. `prefix` must start a word of each."""
        return await sampling.common_values(self._scope, predicate, field, prefix, limit)

    async def contents_by_action(self, max_bytes: int) -> list[str | None]:
        """Return the content of the newest events of each action, the smallest first, up to about `max_bytes`."""
        return await sampling.contents_by_action(self._scope, max_bytes)

    # Correlations.

    async def newest_clusters(self, predicate: Predicate, limit: int, after: tuple[datetime, str] | None) -> list[str]:
        """List the correlation ids that several events share, one of which matches, the one that began last first."""
        return await correlations.newest(self._scope, predicate, limit, after)

    async def clusters(self, correlation_ids: Sequence[str]) -> list[Cluster]:
        """Sum up the events that the reader may see with each of these ids, in the order of `newest_clusters`."""
        return await correlations.summaries(self._scope, correlation_ids)

    async def nearby(self, asked: Sequence[Nearby]) -> set[Nearby]:
        """Return those of these questions, at least one, to which the answer is yes."""
        return await correlations.nearby(self._scope, asked)

    # Events as the rules read them: only the fields that they look at, and none of the access log.

    async def event_page(self, first: int, last: int, reading: Reading) -> tuple[list[RuleEvent], int]:
        """Return a page of events in order from `first`, and the last sequence that it accounts for."""
        return await rule_events.event_page(self._scope, first, last, reading)

    async def events_at(self, sequences: Collection[int], reading: Reading = HEADERS) -> dict[int, RuleEvent]:
        """Return the events with these sequences, but for those that are purged."""
        return await rule_events.events_at(self._scope, sequences, reading)

    async def sequences_between(self, start: int, end: int, limit: int) -> tuple[int, int, int]:
        """Return the first and last sequence and the number of up to `limit` events between two microseconds."""
        return await rule_events.sequences_between(self._scope, start, end, limit)

    # Retention.

    async def expired(self, policies: Mapping[str, Expiry], first: int, last: int) -> list[int]:
        """List the unpurged entries from `first` to `last` that have expired under their classification's policy."""
        return await removing.expired(self._scope, policies, first, last)

    async def count_held(self, hold: HoldScope, limit: int) -> int:
        """Count up to `limit` of the events that a hold covers."""
        return await removing.count_held(self._scope, hold, limit)

    async def count_expiring(
        self, classification: str, first: int, last: int, policies: tuple[Expiry, Expiry], holds: Sequence[HoldScope]
    ) -> PurgeCounts:
        """Count what a proposed policy and the current one would do to the entries from `first` to `last`."""
        return await removing.count_expiring(self._scope, classification, first, last, policies, holds)

    async def first_undone(self, record: Removal, sequence: int) -> int | None:
        """Return the first entry that has a layer again which this record, at `sequence`, removed."""
        return await removing.first_undone(self._scope, record, sequence)

    # The Merkle tree.

    async def nodes(self, spans: Iterable[Span]) -> dict[Node, bytes]:
        """Return the stored hashes that these spans need. A missing one reads as zeros, which fails any proof."""
        nodes = {node for span in spans for node in span_nodes(span)}
        query = """SELECT sequence_number, content_hash, subtrees FROM timeline.audit_chain
                   WHERE tenant_id = $1 AND sequence_number = ANY($2::bigint[])"""
        rows = await self._conn.fetch(query, self.tenant, list({node.size for node in nodes}))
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
        """Return those of these sequences whose given content hash is in the tree with this root."""
        leaves = {at: leaf_hash(digest) for at, digest in sorted(content_hashes.items()) if 1 <= at <= size}
        gaps = spans_between([at - 1 for at in leaves], size)
        known = dict(zip(gaps, await self._hashes(gaps), strict=True))
        if root_of(known | {(at - 1, at): leaf for at, leaf in leaves.items()}, size) == root:
            return set(leaves)
        proofs = await self.inclusion_proofs(leaves, size)
        return {at for at, leaf in leaves.items() if verify_inclusion(leaf, at - 1, size, proofs[at], root)}

    async def consistency_proof(self, old_size: int, new_size: int) -> list[bytes]:
        return await self._hashes(consistency_spans(old_size, new_size))

    async def extends(self, old_size: int, old_root: bytes, new_size: int, new_root: bytes) -> bool:
        """Say whether the stored hashes prove that the new tree starts with the old one."""
        if not 0 < old_size <= new_size:
            return False
        proof = await self.consistency_proof(old_size, new_size)
        return verify_consistency(old_size, old_root, new_size, new_root, proof)
