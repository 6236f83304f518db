"""A handler's arguments from the path, query and body. Whatever is not understood is refused, never ignored."""

from typing import Any

from pydantic import BaseModel, ValidationError

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.limits import MIB
from timeline_contracts.scopes import TO_OPERATE
from timeline_contracts.validation import first_fault
from timeline_contracts.wire import Wire
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Route

_TENANT_KEYS = ("tenantId", "tenant_id", "tenant")


async def arguments(call: Call, route: Route) -> dict[str, Any]:
    """Give the handler's keyword arguments that come from the request, or raise the `Refusal` that names a fault."""
    found: dict[str, Any] = {name: jsontext.well_formed(text) for name, text in call.request.match_info.items()}
    if route.query or call.request.query_string:
        query = _checked(call, route, route.query or Wire, _parameters(call), "parameter")
        if route.query:
            found["query"] = query
    if route.body:
        found["body"] = _checked(call, route, route.body, await _fields(call), "field")
    return found


def _parameters(call: Call) -> dict[str, Any]:
    parameters = {}
    for name, value in call.request.query.items():
        if name in parameters:
            detail = f"The parameter {quoted(name)} is given twice. A list is written with commas."
            raise Refusal(400, "invalid_parameter", detail)
        parameters[name] = value
    return parameters


async def _fields(call: Call) -> dict[str, Any]:
    body = await call.read(MIB, Refusal(413, "body_too_large", f"The body is over {MIB:,} bytes."))
    fields = jsontext.parse(body) if body else {}
    if not isinstance(fields, dict) or jsontext.deeper_than(fields, 32):
        raise Refusal(400, "invalid_body", "The body must be a JSON object, at most 32 levels deep.")
    return fields


def _checked(call: Call, route: Route, model: type[BaseModel], given: dict[str, Any], kind: str) -> BaseModel:
    """Check the parameters or the fields against the model. They may name the caller's own tenant, and no other."""
    given = jsontext.well_formed(given)
    if route.scopes and route.scopes != TO_OPERATE:
        for key in _TENANT_KEYS:
            if (named := given.pop(key, None)) not in (None, call.tenant):
                detail = f"The request names the tenant {quoted(named)}, not {call.tenant!r}."
                raise Refusal(403, "tenant_claim_mismatch", detail)
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault, raw = first_fault(error), error.errors()[0]
        if raw["type"] == "extra_forbidden":
            known = sorted(field.alias or key for key, field in model.model_fields.items())
            extra = {"accepted": known} if len(raw["loc"]) == 1 else {}
            raise Refusal(400, f"unknown_{kind}", f"There is no {kind} {quoted(fault.field)} here.", **extra) from None
        raise fault.refusal(f"invalid_{kind}") from None
