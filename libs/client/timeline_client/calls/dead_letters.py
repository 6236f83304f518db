"""The calls that list, mend, retry and discard dead letters."""

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts import answers
from timeline_contracts.dead_letters import EditableDeadLetter, Retried, RetryRequest


def _path(letter_id: str) -> str:
    return f"dead-letters/{segment(letter_id)}"


class DeadLetterCalls(Calls):
    async def dead_letters(self, *, limit: int = 50, cursor: str | None = None) -> answers.Page[answers.DeadLetter]:
        return await self._get(answers.Page[answers.DeadLetter], "dead-letters", limit=limit, cursor=cursor)

    async def dead_letter(self, letter_id: str) -> EditableDeadLetter:
        return await self._get(EditableDeadLetter, _path(letter_id))

    async def retry_dead_letter(
        self, letter_id: str, *, body: str | None = None, etag: str | None = None, wait_seconds: float = 10
    ) -> Retried:
        """Hand a letter back to ingest, with a mended `body` if one is given, and say whether it was refused again."""
        request = RetryRequest(body=body, wait_seconds=wait_seconds).model_dump_json().encode()
        return await self._send(Retried, "POST", f"{_path(letter_id)}/retry", request, repeatable=False, etag=etag)

    async def delete_dead_letter(self, letter_id: str) -> None:
        await self._transport.fetch("DELETE", _path(letter_id), repeatable=False)


class SyncDeadLetterCalls(SyncCalls):
    dead_letters = blocking(DeadLetterCalls.dead_letters)
    dead_letter = blocking(DeadLetterCalls.dead_letter)
    retry_dead_letter = blocking(DeadLetterCalls.retry_dead_letter)
    delete_dead_letter = blocking(DeadLetterCalls.delete_dead_letter)
