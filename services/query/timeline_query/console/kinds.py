"""The kinds of rule, source, destination and log file, with the JSON schemas of the console's forms for them."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from timeline_contracts.anomaly.params import KINDS
from timeline_contracts.connectors.base import Definition
from timeline_contracts.connectors.destinations import DestinationDefinition
from timeline_contracts.connectors.sources import SourceDefinition
from timeline_formats.readers.streams import FORMAT_NAMES


class _GivenTitlesOnly(GenerateJsonSchema):
    """Leaves out the titles that pydantic makes up, such as "Accesskeyid". The console makes better ones."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_GivenTitlesOnly)


def _connectors(definition: type[Definition]) -> dict[str, Any]:
    options = _schema(definition)
    for common in Definition.model_fields:  # The console has its own controls for the name, the kind and pausing.
        del options["properties"][common]
    return {
        name: {
            "label": kind.label,
            "about": kind.about,
            "config": _schema(kind.config),
            "secret": _schema(kind.secret),
            "options": options,
            "implied": definition.implied_by(name),
        }
        for name, kind in definition.kinds.items()
    }


def describe_kinds() -> dict[str, Any]:
    """Describe every kind, in the order in which the console offers them."""
    return {
        "rules": {name: {"label": kind.label, "params": _schema(kind.params)} for name, kind in KINDS.items()},
        "sources": _connectors(SourceDefinition),
        "destinations": _connectors(DestinationDefinition),
        "formats": FORMAT_NAMES,
    }
