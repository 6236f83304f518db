"""Exports, from the request to the verdict."""

import io

from tests.support.stack import eventually
from timeline_chain.bundle_verifier import verify_bundle


async def ended(api, path):
    async def job():
        found = await api.get(path)
        return found["status"] not in ("pending", "running") and found

    return await eventually(job)


async def start_export(api, kind="bundle", **filters):
    answer = await api.call("POST", "export", json={"format": kind, "filters": filters})
    assert answer.status == 202, answer.body
    return f"export/{answer.json['exportId']}"


async def download(api, path):
    job = await ended(api, path)
    assert job["status"] == "completed", job
    answer = await api.call("GET", f"{path}/download")
    assert answer.status == 200, answer.body
    return answer.body


async def exported(api, kind="bundle", **filters):
    return await download(api, await start_export(api, kind, **filters))


def proved(bundle, key):
    return verify_bundle(io.BytesIO(bundle), [key.verifier])
