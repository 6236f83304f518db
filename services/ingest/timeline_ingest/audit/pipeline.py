"""The pipeline of audit events, which ends in the tenant's chain."""

from collections.abc import Mapping
from typing import Any

from timeline_contracts import subjects
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import Limits
from timeline_formats.hosts.sshd import Named
from timeline_formats.pipeline import Refused
from timeline_formats.readers.reading import Options
from timeline_ingest.audit.drafting import prepare
from timeline_ingest.audit.posted_logs import MappedLog, map_log, work_of
from timeline_ingest.intake.pipeline import Pipeline
from timeline_runtime.sharing.meter import Meter
from timeline_runtime.sharing.parsers import Parsers
from timeline_runtime.sharing.rates import IngestRates
from timeline_runtime.writing.writer import Writer
from timeline_store.intake import Message
from timeline_store.log.append import ChainPlace
from timeline_store.log.drafts import Draft


class AuditPipeline(Pipeline[Draft, ChainPlace]):
    def __init__(
        self, writer: Writer, limits: Limits, parsers: Parsers, meter: Meter, rates: IngestRates | None = None
    ) -> None:
        super().__init__(prepare, writer, writer.redactions, limits, parsers, meter, rates)

    async def map_log(
        self,
        tenant: str,
        body: bytes,
        options: Options,
        position: str | None = None,
        earlier: Mapping[str, Named] | None = None,
    ) -> MappedLog:
        """Map another system's log, in a worker process if that may take long."""
        work = work_of(body, self.limits)
        return await self._parsers.run(tenant, work, map_log, body, options, position, self.limits, earlier)

    async def items_of(self, tenant: str, message: Message) -> list[Any]:
        """Find the events in a message. A dead letter that holds another system's record is mapped first."""
        if not (name := subjects.format_of(message.subject)):
            return await super().items_of(tenant, message)
        if not message.body:
            raise Refusal(400, "record_not_kept", "The record could not be parsed, so it was not kept: send it again.")
        options = Options(format=None if name in ("auto", "csv") else name, redaction=await self.redactions.get(tenant))
        log = await self.map_log(tenant, message.body, options)
        for record in log.records.values():
            if isinstance(record, Refused):
                raise record.refusal
        return [record.text for record in log.records.values()]
