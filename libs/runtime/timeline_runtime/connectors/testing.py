"""Testing a connector on request. The query service takes the request, and only the worker has a way out.

The two talk by request and reply on the broker, so nothing of a test is stored. Both directions are sealed under the
connector key, because a source's reply holds events, and so that nobody else on the broker can set a test off.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping

from timeline_contracts import subjects
from timeline_contracts.connectors.base import ConnectorTest
from timeline_contracts.errors import Refusal
from timeline_runtime.connectors.vault import CannotOpen, Vault
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker, NobodyListens
from timeline_store.connectors import registry
from timeline_store.connectors.registry import Connector
from timeline_store.database import Database

SECONDS = 20
"""How long a test may take. Somebody is waiting for it, and gateways commonly give a request 30 seconds."""
_ASKING, _ANSWERING = b"test request", b"test result"


async def ask_for_test(broker: Broker, vault: Vault, connector: Connector) -> bytes:
    """Have a worker test the connector, and return its result as JSON."""
    request = vault.seal(json.dumps([connector.tenant, connector.role, connector.id]).encode(), _ASKING)
    try:
        return vault.open(await broker.request(subjects.CONNECTOR_TESTS, request, SECONDS + 5), _ANSWERING)
    except NobodyListens:
        return _failed("No connectors worker is running, so nothing was tried. Ask the operator to start one.")
    except CannotOpen:
        return _failed("The connectors worker has another TIMELINE_CONNECTOR_KEY than the query service.")
    except BROKER_ERRORS:
        raise Refusal(503, "broker_unavailable", "No connectors worker could be asked, or none answered.") from None


async def answer_tests(
    db: Database, broker: Broker, vault: Vault, testers: Mapping[str, Callable[[Connector], Awaitable[ConnectorTest]]]
) -> None:
    """Answer requests for a test until cancelled, with the tester of the connector's role."""

    async def result_of(tenant: str, role: registry.Role, connector_id: str) -> bytes:
        try:
            async with asyncio.timeout(SECONDS):
                async with db.reading() as conn:
                    connector = await registry.get(conn, tenant, role, connector_id)
                return (await testers[role](connector)).model_dump_json().encode()
        except TimeoutError:
            return _failed(f"The test had not ended after {SECONDS} seconds.")
        except Refusal as refusal:
            return _failed(refusal.detail)

    async def answer(request: bytes) -> bytes:
        try:
            return vault.seal(await result_of(*json.loads(vault.open(request, _ASKING))), _ANSWERING)
        except CannotOpen:
            return b""

    await broker.answer(subjects.CONNECTOR_TESTS, answer)


def _failed(detail: str) -> bytes:
    return ConnectorTest(ok=False, detail=detail).model_dump_json().encode()
