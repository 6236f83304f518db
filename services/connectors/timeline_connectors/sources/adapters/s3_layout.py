"""Where in a bucket new objects appear, so that a poll need not list all of it.

A poll walks the folders down to *runs*. A run is a folder whose keys grow with time, such as one region of one account
in CloudTrail's layout. Each run is listed from a key of its own, which trails its newest by the look-back.
"""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, TypeVar, cast
from urllib.parse import unquote_plus

from timeline_connectors.aws.buckets import Bucket
from timeline_connectors.failures import Failure
from timeline_contracts.times import parse_time

_Result = TypeVar("_Result")

AT_ONCE = 8
"""How many requests one visit has in flight."""
_MOST_SUBFOLDERS, _MOST_FOLDERS = 50, 20_000
_ACCOUNT = re.compile(r"[0-9]{12}/")
_YEAR = re.compile(r"(?:[a-z]+=)?20[0-9]{2}(?:[/_-]|[01][0-9][0-3][0-9])")
_DAY = re.compile(r"(?:[a-z]+=)?(20[0-9]{2})[/_-]?(?:[a-z]+=)?([01][0-9])[/_-]?(?:[a-z]+=)?([0-3][0-9])")
_IN_AN_ACCOUNT = r"(?:^|/)AWSLogs/(?:o-\w+/)?(?:aws-account-id=)?[0-9]{12}/(?:aws-service=)?"
# CloudTrail's digests and aggregates only sum up the events that are read.
_NO_EVENTS = re.compile(rf"{_IN_AN_ACCOUNT}CloudTrail-(?:Digest|Aggregated)/")
# These services write no format that is read here, and often much of it, so their objects are counted and not fetched.
_OTHER_SERVICE = re.compile(
    rf"{_IN_AN_ACCOUNT}(CloudFront|Config|elasticloadbalancing|globalaccelerator|GuardDuty|network-firewall|redshift"
    r"|vpcdnsquerylogs|vpcflowlogs|WAFLogs)/"
)
# Release 0.2.0 noted objects as read that it had passed over, and it never passed over one that is named so.
_ALWAYS_READ = (".json", ".json.gz")


class Listed(NamedTuple):
    key: str
    version: str
    size: int
    modified: datetime

    @property
    def digest(self) -> bytes:
        """What notes the object as dealt with. Whoever makes more objects readable gives those another mark here."""
        mark = "\0unfetched" if self.other_service else "" if self.key.endswith(_ALWAYS_READ) else "\0read"
        return hashlib.sha256(f"{self.key}\0{self.version}{mark}".encode()).digest()[:16]

    @property
    def other_service(self) -> str | None:
        found = _OTHER_SERVICE.search(self.key)
        return found[1] if found else None

    @property
    def may_hold_events(self) -> bool:
        return self.size > 0 and not _NO_EVENTS.search(self.key)


class Listing(NamedTuple):
    objects: list[Listed]
    folders: list[str]
    token: str | None
    """What asks for the next page, if there is one."""


class Layout(NamedTuple):
    runs: list[str]
    loose: list[Listed]
    """The objects that lie in the folders above the runs."""


async def list_page(bucket: Bucket, prefix: str, after: str = "", **query: str) -> Listing:
    query |= {"list-type": "2", "prefix": prefix, "encoding-type": "url"} | ({"start-after": after} if after else {})
    page = await bucket.listing(query)
    decode = unquote_plus if page.findtext("{*}EncodingType") == "url" else str
    try:
        objects = [
            Listed(
                decode(item.findtext("{*}Key", "")),
                item.findtext("{*}ETag") or item.findtext("{*}LastModified", ""),
                int(item.findtext("{*}Size", "")),
                parse_time(item.findtext("{*}LastModified")),
            )
            for item in page.iterfind("{*}Contents")
        ]
    except ValueError:
        raise Failure("The endpoint's list of objects is not written as S3's is.") from None
    folders = [decode(item.findtext("{*}Prefix", "")) for item in page.iterfind("{*}CommonPrefixes")]
    if page.findtext("{*}IsTruncated") != "true":
        return Listing(objects, folders, None)
    if not (token := page.findtext("{*}NextContinuationToken")):
        raise Failure("The endpoint cut a list of objects short, and did not say how to go on.")
    return Listing(objects, folders, token)


async def list_pages(bucket: Bucket, prefix: str, after: str = "", **query: str) -> AsyncIterator[Listing]:
    yield (page := await list_page(bucket, prefix, after, **query))
    while page.token:
        yield (page := await list_page(bucket, prefix, **query | {"continuation-token": page.token}))


async def find_runs(bucket: Bucket, prefix: str, known: set[str]) -> Layout:
    """Walk the folders under the prefix. Those that are `known` to be runs are not looked into again."""
    layout, waiting, walked = Layout([], []), [prefix], 0
    while waiting:
        folders, waiting = waiting[:AT_ONCE], waiting[AT_ONCE:]
        layout.runs.extend(folder for folder in folders if folder in known)
        folders = [folder for folder in folders if folder not in known]
        for folder, inside in zip(folders, await together(_inside(bucket, name) for name in folders), strict=True):
            walked += 1
            if inside is None or walked + len(waiting) + len(inside.folders) > _MOST_FOLDERS:
                layout.runs.append(folder)
            else:
                layout.loose.extend(inside.objects)
                waiting += [
                    name for name in inside.folders if not (_NO_EVENTS.search(name) or _OTHER_SERVICE.search(name))
                ]
    return layout


async def _inside(bucket: Bucket, folder: str) -> Listing | None:
    """List what lies directly in a folder. None means that the folder is a run."""
    found = Listing([], [], None)
    async for page in list_pages(bucket, folder, delimiter="/"):
        found.objects.extend(page.objects)
        found.folders.extend(page.folders)
        names = [name.removeprefix(folder) for name in found.folders]
        others = sum(not _ACCOUNT.fullmatch(name) for name in names)
        if (
            (names and all(map(_YEAR.match, names)))
            or others > _MOST_SUBFOLDERS
            or (page.token and others == len(names))
        ):
            return None
    return found


async def newest_key(bucket: Bucket, run: str) -> str:
    """Follow the last subfolder down to a day's, which takes a request for each level. Without days, it is empty."""
    folder = run
    for _ in range(3):
        if not (subfolders := (await list_page(bucket, folder, delimiter="/")).folders):
            break
        if day_of(run, folder := max(subfolders)):
            return folder
    return ""


def day_of(run: str, key: str) -> date | None:
    """Read the day with which a key begins inside its run."""
    if found := _DAY.match(key, len(run)):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return None


def start_of_look_back(run: str, newest: str, polled_at: datetime, look_back: timedelta) -> str | None:
    """Give the key after which to list a run of days: a look-back before its newest day, or before the last poll.

    None means that `newest` names no day.
    """
    found, day = _DAY.match(newest, len(run)), day_of(run, newest)
    if not (found and day):
        return None
    first = min(datetime.combine(day, datetime.max.time(), UTC), polled_at) - look_back
    between = newest[found.end(1) : found.start(2)], newest[found.end(2) : found.start(3)]
    return f"{newest[: found.start(1)]}{first.year}{between[0]}{first.month:02}{between[1]}{first.day:02}"


async def together(requests: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Make requests at once. All have ended by the time that the first one's error is raised."""
    results = await asyncio.gather(*requests, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[_Result], results)
