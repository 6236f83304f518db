"""The order that the job of an erasure or an access report carries.

It is signed, so that a row put into the database erases nothing.
"""

from collections.abc import Sequence

import msgspec

from timeline_chain.dsse import Envelope, open_envelope, sign_envelope
from timeline_chain.keys import SigningKey, VerifierKey
from timeline_chain.notes import BadNote, UnknownKey
from timeline_chain.records import Range
from timeline_contracts.errors import Refusal
from timeline_store.database import Connection
from timeline_store.log.reader import LogReader

KIND, REPORT_KIND = "erasure", "access_report"
PLAN, DONE, ERASE_TIMELINE = "plan_erasure", "finish_erasure", "erase_timeline"
REDACT = "redact"
"""The record of an erasure's changes outside the log, by which they are made again after a restore."""
FINISH = "finish"
"""The input of a job that only goes on with what has been matched already."""

_TYPE = "application/vnd.timeline.erasure+json"


class Order(msgspec.Struct):
    """Whom to look for. The worker adds what it learns and removes, so that another attempt can go on from there."""

    tenant: str
    job_id: str
    actor_id: str
    terms: list[str]
    dry_run: bool
    include_about: bool = False
    resource_types: list[str] = []
    verified: list[tuple[str, str]] = []
    """Each field and value of the person's identity that their own entries gave."""
    unverified: list[tuple[str, str]] = []
    """Those that waiting messages gave, which no signature vouches for."""
    removed: dict[str, int] = {}
    """How many items have gone, by place."""
    entire: bool = False
    sequence: int | None = None
    """The one entry whose content is to go, if the order is not about a person."""


class Plan(msgspec.Struct, rename="camel"):
    """What an erasure matched, or a part of it."""

    job_id: str
    identity: list[Range]
    content: list[Range]
    timeline_events: list[Range] = []
    timeline_actors: list[Range] = []
    """Positions of the causal timeline that lose their content, and of those the ones that lose their actor too."""
    fields: list[str] = msgspec.field(default_factory=lambda: ["name", "email", "ipAddress"])
    """Which of these the person's identity had. A later erasure cannot learn their values, and says so."""
    entire: list[Range] = []
    """The entries that are purged."""

    @property
    def of_entries(self) -> tuple[list[Range], ...]:
        return self.identity, self.content, self.entire


def sign_order(order: Order, key: SigningKey) -> str:
    return msgspec.json.encode(sign_envelope(key, _TYPE, msgspec.json.encode(order))).decode()


def open_order(text: str, trusted: Sequence[VerifierKey], tenant: str, job_id: str) -> Order:
    """Read a job's order, or refuse one that a trusted key did not sign for this very job."""
    try:
        payload, _ = open_envelope(msgspec.json.decode(text, type=Envelope), _TYPE, trusted)
        order = msgspec.json.decode(payload, type=Order)
        if (order.tenant, order.job_id) != (tenant, job_id):
            raise BadNote("it is another job's")
    except (BadNote, msgspec.DecodeError) as error:
        why = "its key is not trusted here" if isinstance(error, UnknownKey) else "it was changed in the database"
        raise Refusal(409, "erasure_not_genuine", f"The request is refused, because {why}. Ask again.") from None
    return order


async def erased_since(log: LogReader, sequence: int) -> bool:
    """Say whether an erasure was asked for, or removed anything, after this entry.

    Work that copies from the log asks this under the head's lock before it commits, and starts again if so.
    """
    return bool(
        await log.records(KIND, "erase", ERASE_TIMELINE, after=sequence)
        or await log.records("purge", after=sequence, resource_type=KIND)
    )


async def defer_order(conn: Connection, order: Order, key: SigningKey) -> None:
    """Keep an order until a hold ends, because a message that the hold keeps whole may be stored before then."""
    query = """INSERT INTO timeline.deferred_erasures VALUES ($1, $2, $3)
               ON CONFLICT (tenant_id, id) DO UPDATE SET input = $3"""
    await conn.execute(query, order.tenant, order.job_id, sign_order(order, key))


async def is_deferred(conn: Connection, tenant: str, job_id: str) -> bool:
    query = "SELECT EXISTS (SELECT FROM timeline.deferred_erasures WHERE tenant_id = $1 AND id = $2)"
    return bool(await conn.fetchval(query, tenant, job_id))


async def take_deferred_orders(conn: Connection, tenant: str) -> list[tuple[str, str]]:
    """Remove the orders that wait for a hold, and return the id of each one's job and its signed text."""
    query = "DELETE FROM timeline.deferred_erasures WHERE tenant_id = $1 RETURNING id, input"
    return [(row[0], row[1]) for row in await conn.fetch(query, tenant)]
