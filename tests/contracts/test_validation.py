"""A refused field is named, with a reason in plain words that quotes nothing of the value."""

from typing import Annotated, Literal

import pytest
from pydantic import Field, ValidationError, model_validator

from timeline_contracts.validation import FieldError, first_fault
from timeline_contracts.wire import Wire


class Keys(Wire):
    access_key_id: str


class Form(Wire):
    terms: list[Annotated[str, Field(min_length=3)]] = []
    name: Annotated[str, Field(min_length=1)] = "a"
    start: Annotated[str, Field(pattern=r"^\d\d:\d\d$")] = "09:00"
    days: Annotated[int, Field(ge=1)] = 1
    mode: Literal["on", "off"] = "on"
    secret: dict | None = None

    @model_validator(mode="after")
    def _whole_secret(self):
        try:
            return self if self.secret is None else Keys.model_validate(self.secret) and self
        except ValidationError as error:
            raise first_fault(error, within="secret") from None


@pytest.mark.parametrize(
    ("given", "field", "reason"),
    [
        ({"terms": ["ab"]}, "terms.0", "this needs at least 3 characters"),
        ({"name": ""}, "name", "this must not be empty"),
        ({"start": "9am"}, "start", "this is not how it is written"),
        ({"days": 0}, "days", "this must be at least 1"),
        ({"days": "soon"}, "days", "this must be a whole number"),
        ({"mode": "maybe"}, "mode", "this must be 'on' or 'off'"),
        ({"secret": {}}, "secret.accessKeyId", "this is required"),
    ],
)
def test_the_field_and_the_reason(given, field, reason):
    with pytest.raises(ValidationError) as raised:
        Form.model_validate(given)
    refusal = first_fault(raised.value).refusal()
    assert (refusal.detail, refusal.extra) == (f"{field}: {reason}.", {"field": field, "reason": reason})


def test_a_fault_of_no_single_field_names_none():
    refusal = FieldError("", "give a start or an end").refusal()
    assert (refusal.detail, refusal.extra) == ("give a start or an end.", {})
