"""A bucket of logs, in any format that `timeline import` reads.

Objects arrive late, out of order and in new folders, so no key marks how far a bucket is read. The table
`source_objects` says which objects are, and the cursors only say where to look. A poll looks at the end of each run
(`s3_layout.py`). A sweep lists everything, a page at each step, and its first pass is the backfill.
"""

import asyncio
from collections.abc import AsyncIterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from timeline_connectors.aws.buckets import Bucket, Unreadable
from timeline_connectors.failures import Failure, plain
from timeline_connectors.sources.adapters import s3_layout
from timeline_connectors.sources.adapters.s3_layout import AT_ONCE, Listed, list_pages, together
from timeline_connectors.sources.visits import POLLS_A_SWEPT_PAGE, Adapter, Document, Sample, Step, Unfetched, Visit
from timeline_contracts.connectors.sources import Gap, LogBucketConfig
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_contracts.wire import Time, Wire
from timeline_runtime.connectors.import_options import import_options
from timeline_store.connectors import sources

_SMALL_BYTES = MIB  # Such objects are fetched into memory, several at once, and their events share commits.
_GROUP_OBJECTS, _GROUP_BYTES = 64, 4 * MIB  # These bound the memory that one group of small objects takes.
_SAMPLE_BYTES = 16 * MIB  # A test fetches no larger object, because an admin is waiting for its answer.
_DAY = timedelta(days=1)
_ROUNDING = timedelta(seconds=2)  # S3 gives an object's time in whole seconds.
_MISSING = {
    "NoSuchKey": Refusal(404, "object_gone", "The object was deleted before it could be read."),
    "InvalidObjectState": Refusal(409, "object_archived", "The object is archived. Restore it, and a sweep reads it."),
}


class _Run(Wire):
    newest: str = ""
    """The last key that has been listed in the run."""
    settled: str = ""
    """Every object up to this key is older than the look-back. A run whose keys name no day is listed from here."""


class _PollCursor(Wire):
    runs: dict[str, _Run] = {}
    polled_at: Time | None = None


class _SweepCursor(Wire):
    after: str = ""
    pages: int = 0
    denied: str | None = None
    """An object of this pass that could not be read."""
    denied_before: str | None = None
    """One that the pass before could not read. The status names it until this pass has ended."""


class _Logs:
    """The bucket during one visit."""

    def __init__(self, visit: Visit, config: LogBucketConfig, bucket: Bucket) -> None:
        self._visit, self.config, self.bucket = visit, config, bucket
        options, proxies = import_options(config), tuple(visit.services.settings.kubernetes_proxies)
        self.options = replace(options, trusted_proxies=options.trusted_proxies or proxies)
        self._storing = asyncio.Lock()  # Runs are listed at once, but a source takes only one reader.
        self.denied: str | None = None
        """The first object that the credential may not read. It is tried again, and holds up no other."""

    @classmethod
    async def open(cls, visit: Visit) -> Self:
        config, source = LogBucketConfig.model_validate(visit.definition.config), visit.source
        credentials = await visit.services.credentials.of(source.tenant, source.id, config, visit.secret)
        return cls(visit, config, Bucket(visit.services.outbound, config, credentials))

    async def store(self, listed: Sequence[Listed], written_since: datetime | None) -> int:
        """Store the events of those objects that are still unread, and return how many objects could be read."""
        earliest = written_since and written_since - _ROUNDING
        wanted = [item for item in listed if item.may_hold_events and not (earliest and item.modified < earliest)]
        if not wanted:
            return 0
        async with self._visit.services.db.reading() as conn:
            read = await sources.read_among(conn, self._visit.source, [item.digest for item in wanted])
        unread, count = [item for item in wanted if item.digest not in read], 0
        if others := [item for item in unread if item.other_service]:
            await self._visit.store(await self.documents(others), self.options)
        for group in _groups([item for item in unread if not item.other_service]):
            async with self._storing:
                count += await self._store_group(group)
        return count

    async def _store_group(self, group: Sequence[Listed]) -> int:
        documents = await self.documents(group)
        try:
            await self._visit.store(documents, self.options)
        except Unreadable as error:  # Only a large object, which is alone in its group, is fetched so late.
            documents = self._stand_in(group[0], error)
            await self._visit.store(documents, self.options)
        return len(documents)

    async def documents(self, group: Sequence[Listed]) -> list[Document]:
        documents = []
        for first in range(0, len(group), AT_ONCE):
            for fetched in await together(map(self._fetch, group[first : first + AT_ONCE])):
                documents += fetched
        return documents

    async def _fetch(self, item: Listed) -> list[Document]:
        if service := item.other_service:
            return [self._document(item, Unfetched(f"in the folder of {service}, whose format Timeline does not read"))]
        pieces = self.bucket.download(item.key)
        if item.size > _SMALL_BYTES:
            return [self._document(item, pieces)]
        content = bytearray()
        try:
            async with aclosing(pieces):
                async for piece in pieces:
                    content += piece
                    if len(content) > _SMALL_BYTES:
                        raise Failure("An object has grown since it was listed, so the list is read again.")
        except Unreadable as error:
            return self._stand_in(item, error)
        return [self._document(item, bytes(content))]

    def _document(self, item: Listed, content: bytes | AsyncIterable[bytes] | Unfetched) -> Document:
        """Make an object's document. It is history if it was written before the source was added, in either lane."""
        backfill = self._visit.progress.backfill
        # An object of the very second in which the source was added is new, if the backfill has ended without it.
        doubt = _ROUNDING if backfill and backfill.done else timedelta()
        is_past = item.modified < self._visit.source.created_at - doubt
        # The config's year applies only to objects written before it was given, since it stays after that year ends.
        has_year = self.config.year and item.modified < self._visit.progress.began_at
        return Document(self._name(item), content, item.digest, is_past, None if has_year else item.modified)

    def _stand_in(self, item: Listed, error: Unreadable) -> list[Document]:
        """Give a dead letter for an object that is gone or archived. A denied one gives none, and is tried again."""
        if error.code in _MISSING:
            return [Document(self._name(item), _MISSING[error.code])]
        self.denied = self.denied or item.key
        return []

    def _name(self, item: Listed) -> str:
        return f"s3://{self.config.bucket}/{item.key}"


def _groups(objects: Sequence[Listed]) -> Iterator[list[Listed]]:
    """Gather small objects into groups, and then give each large one alone."""
    group: list[Listed] = []
    for item in objects:
        if item.size <= _SMALL_BYTES:
            group.append(item)
        if len(group) == _GROUP_OBJECTS or sum(member.size for member in group) >= _GROUP_BYTES:
            yield group
            group = []
    if group:
        yield group
    yield from ([item] for item in objects if item.size > _SMALL_BYTES)


def _denial(key: str | None) -> Failure | None:
    advice = "Check s3:GetObject, and kms:Decrypt if it is encrypted. It is tried again, and the others are read."
    return Failure(f"The store denied access to {plain(key, 300)}. {advice}") if key else None


async def _poll(visit: Visit) -> Step:
    logs, cursor = await _Logs.open(visit), _PollCursor.model_validate_json(visit.cursor)
    polled_at = cursor.polled_at or visit.progress.began_at
    layout = await s3_layout.find_runs(logs.bucket, logs.config.prefix, set(cursor.runs))
    await logs.store(layout.loose, visit.progress.began_at)
    runs, gap_ends = {name: cursor.runs.get(name, _Run()) for name in layout.runs}, []
    for first in range(0, len(runs), AT_ONCE):
        names = layout.runs[first : first + AT_ONCE]
        gap_ends += await together(_poll_run(visit, logs, name, runs[name], polled_at) for name in names)
    if set(cursor.runs) - set(runs):
        gap_ends.append(visit.time)
    gaps = []
    # A lifecycle rule deletes nothing in under a day, so only a longer absence can have cost anything.
    if (end := max(filter(None, gap_ends), default=polled_at)) - polled_at > _DAY:
        detail = "The objects that were read last have left the bucket, and so may later ones that were never read."
        gaps.append(Gap(start=polled_at, end=end, detail=detail))
    moved = _PollCursor(runs=runs, polled_at=visit.time)
    return Step(moved, visit.definition.poll_seconds, True, gaps, _denial(logs.denied))


async def _poll_run(visit: Visit, logs: _Logs, name: str, run: _Run, polled_at: datetime) -> datetime | None:
    """Store the new objects at the end of a run, and move `run` past them.

    If the objects that were read last have left the bucket, later ones may have left it unread. Then return the time
    of the oldest that remains, at which that gap ends.
    """
    look_back, last_read = timedelta(hours=logs.config.look_back_hours), run.newest
    newest = last_read or await s3_layout.newest_key(logs.bucket, name)
    after = s3_layout.start_of_look_back(name, newest, polled_at, look_back) or run.settled
    oldest, is_settled = None, True
    async for page in list_pages(logs.bucket, name, after):
        await logs.store(page.objects, visit.progress.began_at)
        for item in page.objects:
            oldest = oldest or item
            is_settled = is_settled and item.modified < polled_at - look_back
            # A stray key that sorts last must not take the place of the newest day.
            if s3_layout.day_of(name, item.key) or not s3_layout.day_of(name, newest):
                newest = item.key
            if is_settled and not s3_layout.day_of(name, newest):
                run.settled = item.key
    run.newest = newest
    # The listing includes the key that was read last, unless it began just after that key.
    expects_last_read = bool(last_read) and last_read != after
    return oldest.modified if expects_last_read and oldest and oldest.key > last_read else None


async def _sweep(visit: Visit) -> Step:
    logs, cursor = await _Logs.open(visit), _SweepCursor.model_validate_json(visit.cursor)
    poll_seconds = visit.definition.poll_seconds
    async for page in list_pages(logs.bucket, logs.config.prefix, cursor.after):
        if page.objects:  # A page amid delete markers can be empty, and has no key to go on from.
            break
    count = await logs.store(page.objects, visit.definition.since)
    denied, pages = cursor.denied or logs.denied, cursor.pages + 1
    if page.token:
        moved = cursor.model_copy(update={"after": page.objects[-1].key, "pages": pages, "denied": denied})
        wait = poll_seconds if logs.denied and not count else 0
        return Step(moved, wait, trouble=_denial(denied or cursor.denied_before))
    pause = min(pages * POLLS_A_SWEPT_PAGE * poll_seconds, _DAY.total_seconds())
    return Step(_SweepCursor(denied_before=denied), pause, at_end=True, trouble=_denial(denied))


async def _sample(visit: Visit) -> Sample:
    logs = await _Logs.open(visit)
    found: list[Listed] = []
    others: list[Listed] = []
    async for page in list_pages(logs.bucket, logs.config.prefix):
        others = others or [item for item in page.objects if item.other_service][:1]
        if found := [item for item in page.objects if item.may_hold_events and not item.other_service]:
            break
    if others and not found:
        return Sample("The bucket can be listed.", await logs.documents(others))
    if not found:
        return Sample("The bucket can be listed, and holds no log under this prefix yet.")
    small = [item for item in found if item.size <= _SMALL_BYTES][:5]
    if (smallest := min(found, key=lambda item: item.size)).size > _SAMPLE_BYTES:
        return Sample("The bucket can be listed. Its first objects are too large to be read for a test.")
    documents = await logs.documents(small or [smallest])
    if denial := _denial(logs.denied):
        raise denial
    return Sample("The bucket can be listed and read.", documents, logs.options)


ADAPTER = Adapter(_poll, _sweep, _sample)
