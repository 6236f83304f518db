"""The installation's health, for an operator."""

from timeline_chain.keys import Keyring
from timeline_contracts.answers import Page
from timeline_contracts.causal import ProjectionStatus
from timeline_contracts.operations import Checks, TenantStatus
from timeline_contracts.scopes import TO_OPERATE
from timeline_query.operator.doctor import examine
from timeline_query.operator.status import tenant_statuses
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.integrity.witness import Witness
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.settings import Settings
from timeline_store.causal.dispositions import statuses
from timeline_store.database import Database

routes = Routes()


@routes.add("GET", "/doctor/checks", TO_OPERATE, {200: Checks})
async def checks(
    call: Call, db: Database, broker: Broker, keyring: Keyring, witness: Witness, settings: Settings
) -> Checks:
    """Each check with its status, finding and remedy. The answer is 200 whatever they find."""
    return await examine(db, broker, keyring, witness, settings)


@routes.add("GET", "/api/v1/operator/status", TO_OPERATE, {200: Page[TenantStatus]})
async def status(
    call: Call, db: Database, keyring: Keyring, witness: Witness, settings: Settings
) -> Page[TenantStatus]:
    """Each tenant's head, lag, last verification and stalls."""
    tenants = await tenant_statuses(db, keyring, witness, settings)
    return Page[TenantStatus](items=tenants, cursor=None, has_more=False)


@routes.add("GET", "/api/v1/operator/projection", TO_OPERATE, {200: Page[ProjectionStatus]})
async def list_projections(call: Call, db: Database) -> Page[ProjectionStatus]:
    """Each tenant's position in Findings' dispositions, its lag, and why it is stalled."""
    async with db.reading() as conn:
        return Page[ProjectionStatus](items=await statuses(conn), cursor=None, has_more=False)
