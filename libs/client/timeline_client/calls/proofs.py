"""The calls that verify the log, and check proofs on the caller's side."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from timeline_chain.checkpoints import Checkpoint
from timeline_chain.entries import Link
from timeline_chain.records import Erase, Purge, read_details
from timeline_chain.verifier import Broken, Reason
from timeline_client import proofs
from timeline_client.calls.base import SyncCalls, blocking, iterating, segment
from timeline_client.calls.events import EventCalls
from timeline_contracts import answers, jsontext
from timeline_contracts.filters import EventFilter
from timeline_contracts.names import SYSTEM_MODULE


class ProofCalls(EventCalls):
    async def verify(self, first: int | None = None, last: int | None = None) -> answers.Verification:
        """Have the server check the log, for as long as that takes. A broken chain is an answer, not a refusal."""
        query = {"fromSequence": first, "toSequence": last}
        body = await self._transport.fetch("GET", "chain/verify", repeatable=True, query=query, silence=None)
        return self._read(answers.Verification, body)

    async def checkpoint(self, *, origin_signature: bool = False) -> str:
        """Get the newest checkpoint, as a signed note; on request with a second line that `origin_keys` verify."""
        query = {"originSignature": origin_signature or None}
        return (await self._transport.fetch("GET", "chain/checkpoint", repeatable=True, query=query)).decode()

    async def origin_keys(self) -> list[str]:
        """Get the verifier keys under the name of the tenant's origin, as other C2SP tools expect them."""
        return (await self._get(answers.OriginKeys, "chain/origin-keys")).keys

    async def keys(self) -> list[str]:
        return (await self._get(answers.Keys, "chain/keys")).keys

    async def proof(self, event_id: str, *, check_rows: bool = False) -> answers.Inclusion:
        """Get an event's inclusion proof, unchecked. `proved_event` checks it.

        With `check_rows`, its `rows` is the server's verdict on all the columns that store the entry.
        """
        path = f"events/{segment(event_id)}/proof"
        return await self._get(answers.Inclusion, path, checkRows=check_rows or None)

    async def proved_event(self, event_id: str, keys: Sequence[str]) -> answers.StoredEvent:
        """Make the event here, from bytes that a checkpoint by one of these verifier keys covers.

        Whatever was erased or purged must be authorised by a record, which is proved too. Raises `Broken`.
        """
        claim = await self.proof(event_id)
        proved = proofs.proved_entry(claim, event_id, keys, self._transport.tenant)
        for layer in [] if proved.is_withheld(claim) else proved.missing_layers():
            if not await self._proves_removal(claim, proved.checked.link, layer, keys):
                detail = f"Entry {claim.sequence}: its {layer} is gone, and no signed record authorises that."
                raise Broken(Reason.REMOVAL_UNAUTHORISED, claim.sequence, detail, event_id)
        return proofs.proved_event(claim, event_id, keys, self._transport.tenant)

    async def _proves_removal(self, claim: answers.Inclusion, link: Link, layer: str, keys: Sequence[str]) -> bool:
        """Look for a later record that authorises the removal. The server's list only says which ones to prove."""
        action = "purge" if layer == "header" else "erase"
        # With a wildcard, an action that the tenant has never had is no error.
        later = EventFilter(modules=[SYSTEM_MODULE], search=f"action:{action}*", from_sequence=link.sequence + 1)

        def authorises(record: object) -> bool:
            is_its_kind = isinstance(record, Purge) == (layer == "header")
            return isinstance(record, Purge | Erase) and is_its_kind and record.authorises(link, layer)

        def proves(record: answers.Inclusion, record_id: str) -> bool:
            _, checked = proofs.proved_entry(record, record_id, keys, link.tenant_id)
            return checked.link.sequence > link.sequence and authorises(checked.record)

        if claim.records is not None:  # A viewer token cannot search for them, and gets them with the proof.
            headers = (jsontext.parse((record.layers.header or "{}").encode()) for record in claim.records)
            return any(map(proves, claim.records, (header.get("id", "") for header in headers)))
        async with aclosing(self.iter_events(later)) as candidates:
            async for listed in candidates:
                if isinstance(listed, answers.StoredEvent) and authorises(
                    read_details(listed.action, jsontext.encode({"details": listed.details}))
                ):
                    record_id = str(listed.id)
                    if proves(await self.proof(record_id), record_id):
                        return True
        return False

    async def iter_proved_events(
        self, keys: Sequence[str], where: EventFilter | None = None, *, page_size: int = 1000
    ) -> AsyncGenerator[answers.StoredEvent]:
        """Yield every match as `proved_event` gives it. Which events match is still the server's word."""
        async with aclosing(self.iter_events(where, page_size=page_size)) as events:
            async for event in events:
                if isinstance(event, answers.DamagedEntry):
                    raise Broken(Reason.ENTRY_CHANGED, event.sequence, event.detail)
                yield await self.proved_event(str(event.id), keys)

    async def consistency(self, old_size: int, new_size: int | None = None) -> answers.Consistency:
        """Get a consistency proof, unchecked. `prove_extends` checks it."""
        return await self._get(answers.Consistency, "chain/consistency", **{"from": old_size, "to": new_size})

    async def prove_extends(self, saved: str, keys: Sequence[str]) -> tuple[Checkpoint, Checkpoint]:
        """Check here that today's log starts with a checkpoint saved earlier. Gives both, or raises `Broken`.

        This compares two signed roots, and reads no entry. `verify` finds a row that was changed.
        """
        return await proofs.prove_extends(saved, keys, self.checkpoint, self.consistency)


class SyncProofCalls(SyncCalls):
    verify = blocking(ProofCalls.verify)
    checkpoint = blocking(ProofCalls.checkpoint)
    origin_keys = blocking(ProofCalls.origin_keys)
    keys = blocking(ProofCalls.keys)
    proof = blocking(ProofCalls.proof)
    proved_event = blocking(ProofCalls.proved_event)
    iter_proved_events = iterating(ProofCalls.iter_proved_events)
    consistency = blocking(ProofCalls.consistency)
    prove_extends = blocking(ProofCalls.prove_extends)
