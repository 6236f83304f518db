"""Making one check from all that may be wrong."""

from collections.abc import Iterable
from typing import get_args

from timeline_contracts.operations import Check, Health

FAR_BEHIND = 100_000
_MOST_NAMED = 10  # A finding stays readable however many tenants have the fault.

Fault = tuple[Health, str, str]
"""How bad it is, the finding, and its remedy. An empty finding is no fault."""


def worst(levels: Iterable[Health]) -> Health:
    return max(levels, key=get_args(Health).index)


def listed(what: str, found: list[str]) -> str:
    """Give a finding that names the first few of what was found. It is empty if nothing was."""
    more = f" and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
    return f"{what}: {', '.join(found[:_MOST_NAMED])}{more}." if found else ""


def check(name: str, all_is_well: str, *faults: Fault) -> Check:
    if not (found := [fault for fault in faults if fault[1]]):
        return Check(id=name, status="healthy", finding=all_is_well)
    levels, findings, remedies = zip(*found, strict=True)
    return Check(id=name, status=worst(levels), finding=" ".join(findings), remedy=" ".join(dict.fromkeys(remedies)))
