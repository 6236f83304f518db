"""What NATS delivered and ingest refused."""

from tests.runtime.samples import ADMINISTER, SECRET, Sample
from tests.support.stack import eventually


async def plant(stack, api, broker):
    await broker.jetstream().publish(f"timeline.audit.ingest.{api.tenant}", SECRET.encode())

    async def letters():
        return (await api.get("dead-letters"))["items"]

    return {"letter": (await eventually(letters))[0]["id"]}


def samples(ids):
    return {
        "GET /api/v1/audit/dead-letters": Sample(ADMINISTER),
        "GET /api/v1/audit/dead-letters/{id}": Sample(ADMINISTER, path={"id": ids["letter"]}),
        "POST /api/v1/audit/dead-letters/{id}/retry": Sample(ADMINISTER, path={"id": ids["letter"]}),
        "DELETE /api/v1/audit/dead-letters/{id}": Sample(ADMINISTER, path={"id": ids["letter"]}),
    }
