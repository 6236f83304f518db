"""An erasure's request, as its job carries it. It is signed, so that a row put into the database erases nothing."""

from collections.abc import Sequence

import msgspec

from timeline_chain.dsse import Envelope, open_envelope, sign_envelope
from timeline_chain.keys import SigningKey, VerifierKey
from timeline_chain.notes import BadNote, UnknownKey
from timeline_contracts.errors import Refusal

KIND = "erasure"
PLAN, DONE = "plan_erasure", "finish_erasure"
FINISH = "finish"
"""The input of a job that only goes on with what has been matched already."""

_TYPE = "application/vnd.timeline.erasure+json"


class Order(msgspec.Struct):
    tenant: str
    job_id: str
    actor_id: str
    terms: list[str]
    dry_run: bool


def sign_order(order: Order, key: SigningKey) -> str:
    return msgspec.json.encode(sign_envelope(key, _TYPE, msgspec.json.encode(order))).decode()


def open_order(text: str, trusted: Sequence[VerifierKey], tenant: str, job_id: str) -> Order:
    try:
        payload, _ = open_envelope(msgspec.json.decode(text, type=Envelope), _TYPE, trusted)
        order = msgspec.json.decode(payload, type=Order)
        if (order.tenant, order.job_id) != (tenant, job_id):
            raise BadNote("it is another job's")
    except (BadNote, msgspec.DecodeError) as error:
        why = "its key is not trusted here" if isinstance(error, UnknownKey) else "it was changed in the database"
        raise Refusal(409, "erasure_not_genuine", f"The request is refused, because {why}. Ask again.") from None
    return order
