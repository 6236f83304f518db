"""The calls for retention policies, legal holds, erasure and access reports. They need `timeline:admin`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Literal

from pydantic import RootModel

from timeline_client.calls.base import Calls, SyncCalls, blocking, iterating, segment
from timeline_contracts import jsontext
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal
from timeline_contracts.governance import (
    Coverage,
    EffectivePolicy,
    Erasure,
    HoldScope,
    HoldView,
    PurgePreview,
    ReportFormat,
)
from timeline_contracts.jobs import Export, JobView

CountFrom = Literal["received", "event"]

_ErasureOrJob = RootModel[Erasure | JobView]
_POLL_SECONDS = 0.5


def _listed(values: Sequence[str]) -> list[str]:
    """Take one text for a list of one, never for a list of its letters."""
    return [values] if isinstance(values, str) else list(values)


class GovernanceCalls(Calls):
    async def retention_policies(self) -> list[EffectivePolicy]:
        return (await self._get(Page[EffectivePolicy], "retention-policies")).items

    async def preview_retention_policy(
        self, classification: str, days: int | None = None, count_from: CountFrom | None = None
    ) -> PurgePreview:
        """Count what the next cycle would purge under this policy, or without `days` under the default."""
        path = f"retention-policies/{segment(classification)}/preview"
        return await self._get(PurgePreview, path, days=days, countFrom=count_from)

    async def set_retention_policy(
        self, classification: str, days: int, count_from: CountFrom = "received", *, etag: str | None = None
    ) -> EffectivePolicy:
        path = f"retention-policies/{segment(classification)}"
        body = jsontext.encode({"days": days, "countFrom": count_from})
        return await self._send(EffectivePolicy, "PUT", path, body, repeatable=etag is None, etag=etag)

    async def reset_retention_policy(self, classification: str, *, etag: str | None = None) -> EffectivePolicy:
        """Go back to the platform's default."""
        path = f"retention-policies/{segment(classification)}"
        return await self._send(EffectivePolicy, "DELETE", path, b"", repeatable=etag is None, etag=etag)

    async def set_standard_retention_policies(self) -> list[EffectivePolicy]:
        """Set the four usual periods at once, and return all the policies in force."""
        path = "retention-policies/standard"
        return (await self._send(Page[EffectivePolicy], "POST", path, b"", repeatable=True)).items

    async def holds(self) -> list[HoldView]:
        return (await self._get(Page[HoldView], "holds")).items

    async def preview_hold(self, scope: HoldScope) -> Coverage:
        """Count the stored events that a hold would cover."""
        return await self._post(Coverage, "holds/preview", scope.model_dump_json().encode(), True)

    async def place_hold(self, scope: HoldScope, reason: str) -> HoldView:
        """Place a hold. Look at its `covers`: none often means a mistyped id."""
        body = jsontext.encode(scope.model_dump(mode="json") | {"reason": reason})
        return await self._post(HoldView, "holds", body, False)

    async def release_hold(self, hold_id: str) -> None:
        await self._transport.fetch("DELETE", f"holds/{segment(hold_id)}", repeatable=False)

    async def erase(
        self,
        actor_id: str,
        terms: Sequence[str] = (),
        *,
        dry_run: bool = False,
        include_about: bool = False,
        resource_types: Sequence[str] = (),
        entire: bool = False,
        on_progress: Callable[[JobView], None] | None = None,
    ) -> Erasure:
        """Erase a person for good, or with `dry_run` show what would go. It waits until the job has ended.

        The person is gone only if the answer is `complete`. `entire` also purges the entries whose header names them.
        The whole log is read, and `on_progress` is given the job twice a second meanwhile.
        """
        body = {"terms": _listed(terms), "includeAbout": include_about, "resourceTypes": _listed(resource_types)}
        body |= {"entire": True} if entire else {}
        path, query = f"actors/{segment(actor_id)}/pii", {"dryRun": dry_run}
        answer = await self._send(_ErasureOrJob, "DELETE", path, jsontext.encode(body), repeatable=dry_run, query=query)
        return await self._erasure_ended(answer.root, on_progress)

    async def erase_event(self, event_id: str, reason: str) -> Erasure:
        """Erase one event's content for good, such as a secret that was logged. It waits until the job has ended."""
        path, body = f"events/{segment(event_id)}/erase", jsontext.encode({"reason": reason})
        return await self._erasure_ended((await self._post(_ErasureOrJob, path, body, False)).root)

    async def _erasure_ended(
        self, job: Erasure | JobView, on_progress: Callable[[JobView], None] | None = None
    ) -> Erasure:
        """Wait for an erasure's answer. A job that keeps failing is not waited for, though the service tries on."""
        if isinstance(job, Erasure):
            return job
        while True:
            if on_progress:
                on_progress(job)
            if job.has_ended or job.failing:
                break
            await asyncio.sleep(_POLL_SECONDS)
            try:
                job = await self.erasure(job.id)
            except Refusal as refusal:
                refusal.extra["jobId"] = job.id  # It goes on, and the caller can follow it again.
                raise
        if job.failing:
            detail = f"The job {job.id} keeps failing, and is tried again until it is cancelled. {job.failing.detail}"
            raise Refusal(409, "job_failing", detail, jobId=job.id)
        if job.error:
            raise Refusal(409, job.error.code, job.error.detail, jobId=job.id)
        if job.result is None:
            raise Refusal(409, "job_cancelled", f"The job {job.id} was cancelled.", jobId=job.id)
        return self._read(Erasure, jsontext.encode(job.result))

    async def erasures(self, *, limit: int = 50, cursor: str | None = None) -> Page[JobView]:
        """Get one page of erasures and previews, newest first. A completed one's `result` is its answer."""
        return await self._get(Page[JobView], "erasures", limit=limit, cursor=cursor)

    async def erasure(self, job_id: str) -> JobView:
        return await self._get(JobView, f"erasures/{segment(job_id)}")

    async def jobs(self) -> list[JobView]:
        """List the tenant's jobs of every kind that have not ended. One that keeps failing says why in `failing`."""
        return (await self._get(Page[JobView], "jobs")).items

    async def cancel_job(self, job_id: str) -> JobView:
        """Stop a job of any kind. One that has ended stays as it is."""
        return await self._post(JobView, f"jobs/{segment(job_id)}/cancel", b"", True)

    async def start_report(
        self, actor_id: str, terms: Sequence[str] = (), *, format: ReportFormat = "ndjson"
    ) -> Export:
        """Ask for an access report: an export of all that is held about a person. `html` is a page for them to read."""
        body = jsontext.encode({"terms": _listed(terms)} | ({} if format == "ndjson" else {"format": format}))
        return await self._post(Export, f"actors/{segment(actor_id)}/report", body, False)

    async def reports(self, *, limit: int = 50, cursor: str | None = None) -> Page[Export]:
        """Get one page of access reports, newest first."""
        return await self._get(Page[Export], "reports", limit=limit, cursor=cursor)

    async def report(self, report_id: str) -> Export:
        return await self._get(Export, f"reports/{segment(report_id)}")

    async def download_report(self, report_id: str) -> AsyncGenerator[bytes]:
        """Yield a completed access report's file in pieces."""
        async with self._transport.open("GET", f"reports/{segment(report_id)}/download") as response:
            async for piece in response.content.iter_any():
                yield piece


class SyncGovernanceCalls(SyncCalls):
    retention_policies = blocking(GovernanceCalls.retention_policies)
    preview_retention_policy = blocking(GovernanceCalls.preview_retention_policy)
    set_retention_policy = blocking(GovernanceCalls.set_retention_policy)
    reset_retention_policy = blocking(GovernanceCalls.reset_retention_policy)
    set_standard_retention_policies = blocking(GovernanceCalls.set_standard_retention_policies)
    holds = blocking(GovernanceCalls.holds)
    preview_hold = blocking(GovernanceCalls.preview_hold)
    place_hold = blocking(GovernanceCalls.place_hold)
    release_hold = blocking(GovernanceCalls.release_hold)
    erase = blocking(GovernanceCalls.erase)
    erase_event = blocking(GovernanceCalls.erase_event)
    erasures = blocking(GovernanceCalls.erasures)
    erasure = blocking(GovernanceCalls.erasure)
    jobs = blocking(GovernanceCalls.jobs)
    cancel_job = blocking(GovernanceCalls.cancel_job)
    start_report = blocking(GovernanceCalls.start_report)
    reports = blocking(GovernanceCalls.reports)
    report = blocking(GovernanceCalls.report)
    download_report = iterating(GovernanceCalls.download_report)
