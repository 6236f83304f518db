"""What a model's JSON schema says to people: its fields' docstrings, and how the console's forms show them.

pydantic's `use_attribute_docstrings` reads the source when a class is defined, which doubles the time that every
command and service takes to start. `describe_fields` reads it only when a schema is asked for.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any, Literal, TypedDict, Unpack

from pydantic import BaseModel, Field


class Look(TypedDict, total=False):
    """What a form needs to know about a field beyond its type. The console reads it in `ui/schema-form.js`."""

    placeholder: str  # What the empty field shows, if it has no default to show.
    rows: int  # The height of a text of several lines. With 1, a list is typed on one line.
    choices: dict[str, str]  # The labels of a `Literal`'s values, in the order in which they are offered.
    control: Literal["search", "filter", "signing-key"]
    order: int  # Fields with a higher number come later. The others have 0, and keep the model's order.
    required: bool | dict[str, str]  # Whether it must be filled in, or the other fields' values with which it must.
    unless: dict[str, str]  # It is left out while another field has this value.
    once: bool  # It is asked for only when the thing is added.
    hint_on_edit: str  # Replaces the docstring when the thing is edited.
    hidden: bool


def shown(label: str | None = None, **look: Unpack[Look]) -> Any:
    """Give a field its label and look in a form, as in `Annotated[int, shown("Days")]`. Its docstring is the hint."""
    extra: dict[str, Any] = {"x-form": look} if look else {}
    return Field(title=label, json_schema_extra=extra)


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Give each property of the schema its field's docstring. This is a `json_schema_extra`."""
    docstrings: dict[str, str] = {}
    for base in reversed(model.__mro__):
        if base.__module__.startswith("timeline_"):
            docstrings |= _docstrings_in(base.__module__).get(base.__name__, {})
    for name, field in model.model_fields.items():
        if name in docstrings and (described := schema.get("properties", {}).get(field.alias or name)) is not None:
            described.setdefault("description", docstrings[name])


@cache
def _docstrings_in(module: str) -> dict[str, dict[str, str]]:
    """Find the docstrings of a module's fields, by the name of the class and of the field."""
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for field, following in pairwise(node.body):
                match field, following:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        found.setdefault(node.name, {})[name] = inspect.cleandoc(text)
    return found
