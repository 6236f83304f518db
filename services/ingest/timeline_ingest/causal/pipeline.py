"""The pipeline of timeline events, which ends in the tenant's causal timeline."""

from timeline_contracts.limits import Limits
from timeline_contracts.redaction.events import Redaction
from timeline_contracts.timeline_intake import Draft
from timeline_ingest.causal.drafting import prepare
from timeline_ingest.intake.pipeline import Pipeline
from timeline_runtime.recent import Recent
from timeline_runtime.sharing.meter import Meter
from timeline_runtime.sharing.parsers import Parsers
from timeline_runtime.sharing.rates import IngestRates
from timeline_runtime.writing.timeline_writer import TimelineWriter
from timeline_store.causal.append import ClockPlace


class TimelinePipeline(Pipeline[Draft, ClockPlace]):
    def __init__(
        self,
        writer: TimelineWriter,
        redactions: Recent[str, Redaction],
        limits: Limits,
        parsers: Parsers,
        meter: Meter,
        rates: IngestRates,
    ) -> None:
        super().__init__(prepare, writer, redactions, limits, parsers, meter, rates)
