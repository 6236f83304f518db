"""A tenant's rules and its business hours."""

import hashlib
import json
import re
import uuid
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, StringConstraints, ValidationError, field_validator, model_validator

from timeline_contracts.anomaly.params import KINDS, Params, RuleKind
from timeline_contracts.answers import Hint
from timeline_contracts.errors import quoted
from timeline_contracts.validation import FieldError, first_fault
from timeline_contracts.wire import Editable, Time, Wire

Severity = Literal["info", "warning", "error", "critical"]
_CLOCK = r"^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$"
_Clock = Annotated[str, Field(pattern=_CLOCK)]
_PATTERN_FORM = "write each as module:action, in lower case and without spaces, such as billing:refund*"
_Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WEEK = get_args(_Weekday)
_NAMESPACE = uuid.UUID("5c0f1c0e-8d0b-4c55-9b7e-3f6a41d2a7e4")
_zones = cache(lambda: {name.lower(): name for name in available_timezones() - {"localtime"}})


def derived_id(*parts: object) -> str:
    """The same on every replica and in every run."""
    return str(uuid.uuid5(_NAMESPACE, json.dumps(parts)))


class RuleRequest(Wire):
    rule_kind: RuleKind
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)] | None = None
    severity: Severity = "warning"
    enabled: bool = True
    params: dict[str, Any] = {}
    """Those that are left out get their defaults."""

    @model_validator(mode="after")
    def _with_defaults(self) -> Self:
        try:
            self.params = self.typed_params().model_dump(mode="json", exclude_none=True)
        except ValidationError as error:
            fault, names = first_fault(error, "params"), KINDS[self.rule_kind].params.model_fields
            if fault.field.startswith("params.patterns.") and error.errors()[0]["type"] == "string_pattern_mismatch":
                fault = FieldError(fault.field, _PATTERN_FORM)
            elif error.errors()[0]["type"] == "extra_forbidden" and fault.field.split(".")[1] not in names:
                fault = FieldError(fault.field, f"{self.rule_kind} takes {', '.join(names)}")
            raise fault from None
        return self

    def typed_params(self) -> Params:
        return KINDS[self.rule_kind].params.model_validate(self.params)

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.params, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class Rule(RuleRequest, Editable):
    id: str
    params_hash: str
    """A tenant has one rule for each kind and hash."""
    created_at: Time
    updated_at: Time
    applies_from: int
    """The first sequence that this version judges."""
    pack: str | None = None
    """The pack that it came with, such as `aws`."""
    learnt_as: str | None = Field(None, exclude_if=lambda key: key is None)
    """Of a first-seen rule whose YAML has changed: the name of what it had learnt, which it keeps."""
    paused: str | None = Field(None, exclude_if=lambda reason: reason is None)
    """Why it judges no events although it is enabled. A rule that an earlier release took may have to be mended."""
    hints: list[Hint] = Field([], exclude_if=lambda hints: not hints)
    """Only in the answer to a save: each term of its search or its `unless` that no stored event matches."""


class SigmaFile(Wire):
    file: Annotated[str, Field(max_length=4096)]
    """A name for it, which the answer repeats if it is not supported."""
    yaml: str


class SigmaFiles(Wire):
    files: Annotated[list[SigmaFile], Field(min_length=1, max_length=200)]


class Unsupported(Wire):
    file: str
    reason: str


class SigmaResult(Wire):
    """How many rules of some Sigma files were new, changed or known already, and which could not be loaded."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    unsupported: list[Unsupported] = []


class BusinessHours(Editable):
    timezone: str = "UTC"
    """An IANA name, such as Europe/Paris."""
    start: _Clock = "06:00"
    end: _Clock = "22:00"
    """Not included. If it is before `start`, the hours run through midnight."""
    weekend: Literal["off_hours", "business_hours"] = "off_hours"
    weekend_days: list[_Weekday] = Field(["saturday", "sunday"], max_length=7)

    @field_validator("start", "end", mode="before")
    @classmethod
    def _time_of_day(cls, clock: object) -> object:
        if isinstance(clock, str) and not re.fullmatch(_CLOCK, clock):
            raise ValueError("write a time of day from 00:00 to 24:00, such as 09:00")
        return clock

    @field_validator("timezone")
    @classmethod
    def _known(cls, name: str) -> str:
        if name.lower() not in _zones():
            raise ValueError(f"{quoted(name)} is not an IANA time zone, such as Europe/Paris")
        return _zones()[name.lower()]

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.start == self.end:
            raise FieldError("end", "start equals end; all day is 00:00 to 24:00")
        return self

    def cover(self, time: datetime) -> bool:
        local = time.astimezone(ZoneInfo(self.timezone))
        clock, day = local.time().isoformat("minutes"), local.weekday()
        if self.start < self.end:
            within = self.start <= clock < self.end
        else:  # A night's shift belongs to the day on which it began.
            within, day = not self.end <= clock < self.start, day - (clock < self.end)
        return within and not (self.weekend == "off_hours" and _WEEK[day] in self.weekend_days)


def make_rule(
    wanted: RuleRequest, rule_id: str, created: datetime, updated: datetime, applies_from: int, pack: str | None = None
) -> Rule:
    times = {"created_at": created, "updated_at": updated}
    return Rule(**dict(wanted) | times, id=rule_id, params_hash=wanted.digest(), applies_from=applies_from, pack=pack)
