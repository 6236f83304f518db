"""Keeping the tallies near the end of each log. Answers are exact however far behind they are, only slower."""

from functools import partial

from timeline_runtime.settings import Settings
from timeline_runtime.work.follower import Cursor, Follower
from timeline_store.database import Database
from timeline_store.followers import TALLIES
from timeline_store.log import tallies
from timeline_store.log.append import pin_partitions
from timeline_store.log.reader import LogReader

_PAGE_ENTRIES = 20_000


def tally_follower(db: Database, settings: Settings) -> Follower:
    """A page costs an update for each actor and resource in it, so a few large pages cost far less than many small."""
    gather_seconds = settings.sweep_seconds / 2
    return Follower(db, settings, TALLIES, partial(_count_page, db), slots=1, gather_seconds=gather_seconds)


async def _count_page(db: Database, cursor: Cursor) -> None:
    first = cursor.position.sequence + 1
    async with db.writing() as conn:
        await pin_partitions(conn, "ACCESS SHARE")
        await cursor.hold(conn)
        # The end is read under the lock: a resume may have shortened the log, and left a position of 0 as it was.
        last = min(first + _PAGE_ENTRIES - 1, await LogReader(conn, cursor.tenant).last_link())
        if first <= last:
            await cursor.advance(conn, last)
            await tallies.add(conn, cursor.tenant, first, last)
