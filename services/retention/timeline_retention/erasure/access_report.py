"""The job of an access report: a file of all that is held about one person.

It opens with what was looked for and what is left out. Each item then has its `place`, and says `why` it is there.
"""

from collections import Counter
from typing import Any

from timeline_chain.keys import Keyring
from timeline_contracts.limits import MIB
from timeline_contracts.times import format_time, now
from timeline_retention.erasure.job import answer_of, look_everywhere
from timeline_retention.erasure.personal_data import PLACES
from timeline_retention.erasure.report_files import ReportFile, report_file
from timeline_retention.erasure.search import Search
from timeline_retention.ledger import Ledger
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.work.jobs import JobFile, Run
from timeline_runtime.writing.writer import Writer
from timeline_store.governance import erasures

# Every report says all of this, since a hold's very existence may be privileged. Only the job's result has counts.
_LEFT_OUT = [
    {
        "what": "others",
        "detail": "What belongs to other people is left out. Of their events, only the values that concern you are "
        "shown, and an event that shares no more than a network address or a name with you is not.",
    },
    {"what": "privileged", "detail": "Legal holds and their reasons, if there are any, are privileged and left out."},
]


async def report_job(keyring: Keyring, writer: Writer, broker: Broker, run: Run) -> None:
    """Write the report, and start again if an erasure overtakes it."""
    order = erasures.open_order(run.input, keyring.trusted, run.tenant, run.job.id)
    ledger = await Ledger.read(run.db, keyring, writer, run.tenant)
    while True:
        file, search = JobFile(run), Search(ledger, broker, run.settings, order, None)
        search.on_progress = lambda share: run.show_progress(share / 2)
        since, checkpoint = ledger.size, ledger.anchor and ledger.anchor.note
        await file.begin()
        result = await _write(file, report_file(run.job.params["format"]), search) | {"checkpoint": checkpoint}
        async with ledger.locked() as log:
            if not await erasures.erased_since(log, since):
                return await run.complete(log.conn, result | file.summary(), has_file=True)


async def _write(file: JobFile, form: ReportFile, search: Search) -> dict[str, Any]:
    """Write every place's items, and return the figures of the job's result."""
    found = await look_everywhere(search)
    gaps = [gap.model_dump(mode="json") for gap in answer_of(search, found, {}).not_searched]
    opening = {
        "actorId": search.order.actor_id,
        "tenantId": search.tenant,
        "createdAt": format_time(now()),
        "places": [place.name for place in PLACES],
        "notSearched": gaps,
        "leftOut": _LEFT_OUT,
    }
    counts, lines = Counter[str](), bytearray(form.opening(opening))
    for done, place in enumerate(PLACES):
        async for line in place.report(search, found[place.name]):
            counts[place.name] += 1
            lines += form.line(place.name, line)
            if len(lines) > MIB:
                await file.write(bytes(lines), (1 + done / len(PLACES)) / 2)
                lines.clear()
    await file.write(bytes(lines) + form.ending(), 1)
    return {"events": counts["entries"], "places": counts, "notSearched": gaps, "leftOut": +search.left_out}
