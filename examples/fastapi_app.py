"""An audited service: `uvicorn --app-dir examples fastapi_app:app`. docs/sdk.md says how to run it."""

import os
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from timeline_client import Auditor, Emitter, HttpSender, audited, current_request
from timeline_client.asgi import AuditMiddleware

sender = HttpSender(os.environ["TIMELINE_URL"], {"acme": os.environ["TIMELINE_TOKEN"]})
# A caller who is not signed in has no tenant, so their events go to the one named here.
emitter = Emitter(sender, os.environ.get("AUDIT_SPOOL", "audit-spool/spool.db"), tenant="acme")

app = FastAPI()
app.add_middleware(AuditMiddleware, auditor=Auditor(emitter))

# In place of an identity provider and a database.
SESSIONS = {"example-session": {"sub": "u-17", "tenant": "acme", "name": "Ann Example"}}
POLICIES: dict[str, dict[str, Any]] = {}


async def signed_in(request: Request, bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
    if bearer.credentials not in SESSIONS:
        raise HTTPException(401)
    request.state.claims = SESSIONS[bearer.credentials]


async def stored_policy(request):
    return POLICIES.get(request.resource_id)


@app.put("/policies/{policy_id}", dependencies=[Depends(signed_in)])
@audited("policy", "update", resource_type="policy", before=stored_policy)
async def put_policy(policy_id: str, policy: dict[str, Any]):
    POLICIES[policy_id] = current_request().after = policy
    return policy


@app.get("/audit-status")
def audit_status():
    return emitter.stats._asdict() | {"waiting": emitter.waiting()}
