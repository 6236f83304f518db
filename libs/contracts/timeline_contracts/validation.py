"""What a model found wrong with its input, as the field and a reason in plain words."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal

# The reason for each of pydantic's error types that users meet. None quotes the value, which may be a secret.
_REASONS = {
    "missing": "this is required",
    "string_pattern_mismatch": "this is not how it is written",
    "string_too_short": "this needs at least {min_length:,} characters",
    "string_too_long": "this can have at most {max_length:,} characters",
    "too_short": "give at least {min_length:,}",
    "too_long": "give at most {max_length:,}",
    "greater_than": "this must be more than {gt}",
    "greater_than_equal": "this must be at least {ge}",
    "less_than": "this must be less than {lt}",
    "less_than_equal": "this must be at most {le}",
    **dict.fromkeys(("literal_error", "enum"), "this must be {expected}"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "this must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "this must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "this must be true or false"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "this must be an object"),
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), "this must be a list"),
    "string_type": "this must be text",
}


class FieldError(ValueError):
    """A field whose value is refused. A model's validator may raise it to name a field inside the one that it checks.

    `field` is a dotted path, such as `secret.accessKeyId`. It is empty if the fault lies in no single field.
    """

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(field, reason)
        self.field = field
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}" if self.field else self.reason

    def refusal(self, error_code: str = "invalid_field") -> Refusal:
        """Return the answer to the request. It has `field` and `reason` apart, so that a form can place the reason."""
        parts = jsontext.well_formed({"field": self.field, "reason": self.reason}) if self.field else {}
        return Refusal(400, error_code, f"{self}.", **parts)


def first_fault(error: ValidationError, within: str = "") -> FieldError:
    """Return the first thing that a model refused. `within` is the path of the field that holds the model."""
    fault = error.errors()[0]
    context = fault.get("ctx", {})
    cause = context.get("error")
    inner = cause if isinstance(cause, FieldError) else FieldError("", _reason(fault["type"], fault["msg"], context))
    return FieldError(".".join(filter(None, [within, *map(str, fault["loc"]), inner.field])), inner.reason)


def _reason(kind: str, message: str, context: Mapping[str, Any]) -> str:
    if kind == "string_too_short" and context["min_length"] == 1:
        return "this must not be empty"
    return _REASONS[kind].format(**context) if kind in _REASONS else message.removeprefix("Value error, ")
