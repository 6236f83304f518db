"""The paths that are never, and always, redacted."""

from tests.runtime.samples import ADMINISTER, APPEND, SECRET, Sample
from timeline_contracts.redaction.events import Redaction
from timeline_store.redaction import set_redaction


async def plant(stack, api, broker):
    async with stack.ctx.writer.locked(api.tenant) as log:  # The route would wait for other replicas.
        await set_redaction(log, Redaction(keep=(f"details.{SECRET}",)), "tester")
    return {}


def samples(ids):
    return {
        "GET /api/v1/audit/redaction": Sample(ADMINISTER + APPEND),
        "PUT /api/v1/audit/redaction": Sample(ADMINISTER, body={"keep": [f"details.{SECRET}"], "also": []}),
    }
