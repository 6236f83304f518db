"""Policies, holds and erasure, and the operator's view of the temporal stores."""

from tests.runtime.samples import ADMINISTER, OPERATE, READ, SECRET, Sample
from tests.support.exports import ended
from tests.support.governance import erase, hold


async def plant(stack, api, broker):
    await api.store([{"id": "to-erase"}])
    erasure = (await erase(api, "nobody", dryRun="true"))["jobId"]
    report = (await api.call("POST", "actors/nobody/report")).json["id"]
    await ended(api, f"reports/{report}")
    return {"hold": await hold(api, reason=SECRET, actorId="nobody"), "erasure": erasure, "report": report}


def samples(ids):
    audit, storage, store = "/api/v1/audit", "/api/v1/operator/storage", {"store": "holds"}
    policy = {"path": {"classification": "none"}, "stranger": 200}
    return {
        f"GET {audit}/retention-policies": Sample(READ + ADMINISTER),
        f"PUT {audit}/retention-policies/{{classification}}": Sample(ADMINISTER, body={"days": 9}, **policy),
        f"DELETE {audit}/retention-policies/{{classification}}": Sample(ADMINISTER, **policy),
        f"GET {audit}/retention-policies/{{classification}}/preview": Sample(ADMINISTER, varies=True, **policy),
        f"POST {audit}/retention-policies/standard": Sample(ADMINISTER, stranger=200),
        f"POST {audit}/holds/preview": Sample(ADMINISTER, body={"actorId": "ann"}),
        f"POST {audit}/actors/{{id}}/report": Sample(ADMINISTER, path={"id": SECRET}, stranger=202),
        f"GET {audit}/reports/{{id}}": Sample(ADMINISTER, path={"id": ids["report"]}),
        f"GET {audit}/reports/{{id}}/download": Sample(ADMINISTER, path={"id": ids["report"]}),
        f"GET {audit}/holds": Sample(ADMINISTER),
        f"POST {audit}/holds": Sample(ADMINISTER, body={"reason": "An audit"}),
        f"DELETE {audit}/holds/{{id}}": Sample(ADMINISTER, path={"id": ids["hold"]}),
        f"DELETE {audit}/actors/{{id}}/pii": Sample(ADMINISTER, path={"id": SECRET}, stranger=200),
        f"GET {audit}/erasures": Sample(ADMINISTER),
        f"GET {audit}/erasures/{{id}}": Sample(ADMINISTER, path={"id": ids["erasure"]}),
        f"GET {audit}/reports": Sample(ADMINISTER),
        f"POST {audit}/events/{{id}}/erase": Sample(ADMINISTER, path={"id": "to-erase"}, body={"reason": "A secret"}),
        f"GET {audit}/jobs": Sample(ADMINISTER, varies=True),
        f"POST {audit}/jobs/{{id}}/cancel": Sample(ADMINISTER, path={"id": ids["erasure"]}),
        f"GET {storage}/profiles": Sample(OPERATE),
        f"GET {storage}/correlations/{{id}}": Sample(OPERATE, path={"id": ids["hold"]}),
        f"GET {storage}/stores/{{store}}/manifest": Sample(OPERATE, path=store),
        f"GET {storage}/stores/{{store}}/temporal/status": Sample(OPERATE, path=store),
        f"GET {storage}/stores/{{store}}/temporal/events": Sample(OPERATE, path=store),
        f"POST {storage}/stores/{{store}}/temporal/replay-check": Sample(OPERATE, path=store),
    }
