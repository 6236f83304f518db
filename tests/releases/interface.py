"""The interface that programs are written against, as facts that can be compared between two versions.

Each item (a command, a setting, a route, a subject, a migration) offers some things and needs others. A later version
is compatible if it has every item, offers all that it offered, and needs nothing more. Python names are not described
here: `test_documented_python.py` checks those that a release's docs show.
"""

from typing import NamedTuple

import click

from timeline_cli.main import main
from timeline_runtime.settings import SECRETS, Settings
from timeline_store.schema import known_migrations

_PLAIN = (str, int, float, type(None))


class Item(NamedTuple):
    offers: list[str]
    needs: list[str]


def breaks(released, current):
    """Say what must be restored in `current` for a program that was written against `released`."""
    for name, item in released.items():
        if name not in current:
            yield f"{name} is gone: restore it"
            continue
        offers, needs = item
        yield from (f"{name}: restore {fact}" for fact in offers if fact not in current[name].offers)
        yield from (f"{name}: make {fact} optional" for fact in current[name].needs if fact not in needs)


def command_items(command=main, path="timeline"):
    """Describe the command and all that are under it."""
    item, context = Item([], []), click.Context(command)
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        is_argument = parameter in arguments
        names = [f"argument {arguments.index(parameter) + 1}"] if is_argument else parameter.opts
        label = max(names, key=len)
        item.offers.extend([*names, *parameter.secondary_opts])
        item.offers.append(f"{label} {'as a flag' if getattr(parameter, 'is_flag', False) else 'with a value'}")
        item.offers.extend(f"{label} {choice}" for choice in getattr(parameter.type, "choices", ()))
        if parameter.multiple or parameter.nargs == -1:
            item.offers.append(f"{label} more than once")
        if parameter.envvar:
            item.offers.append(f"{label} from {parameter.envvar}")
        if parameter.default and isinstance(parameter.default, _PLAIN):
            item.offers.append(f"{label} with the default {parameter.default!r}")
        if parameter.required:
            item.needs.append(label)
    items = {path: item}
    if isinstance(command, click.Group):
        if command.invoke_without_command:
            item.offers.append("running without a subcommand")
        for name in command.list_commands(context):
            items |= command_items(command.get_command(context, name), f"{path} {name}")
    else:
        item.offers.append("running without a subcommand")
    return items


def setting_items():
    """Describe the settings as one item, so that a new setting without a default is a new need."""
    item, schema = Item([], []), Settings.model_json_schema(by_alias=False)
    for name, field in Settings.model_fields.items():
        variable = f"TIMELINE_{name.upper()}"
        item.offers.extend([variable, f"{variable}_FILE"] if name in SECRETS else [variable])
        item.offers.extend(f"{variable}={choice}" for choice in schema["properties"][name].get("enum", ()))
        if field.is_required():
            item.needs.append(variable)
        elif field.default is not None and isinstance(field.default, _PLAIN):
            item.offers.append(f"{variable} with the default {field.default!r}")
    return {"settings": item}


def migration_items():
    return {
        migration.name: Item([f"the text whose SHA-256 is {migration.checksum}, and add a new migration instead"], [])
        for migration in known_migrations()
    }


def route_items(openapi):
    items = {}
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            item = items[f"{method.upper()} {path}"] = Item([], [])
            ways = [f"by {way} with {scopes}" for choice in operation["security"] for way, scopes in choice.items()]
            item.offers.extend(f"access {way}" for way in ways or ["without a credential"])
            for parameter in operation["parameters"]:
                label = f"parameter {parameter['name']}"
                item.offers.extend(_fields(parameter["schema"], openapi, label))
                if parameter["required"]:
                    item.needs.append(label)
            for media, content in operation.get("requestBody", {}).get("content", {}).items():
                item.offers.extend(_fields(content["schema"], openapi, f"{media} body"))
                if media == "application/json":
                    item.needs.extend(f"body.{name}" for name in _required(content["schema"], openapi))
            for status, response in operation["responses"].items():
                if status != "default":
                    item.offers.append(f"answer {status}")
                    for media, content in response.get("content", {}).items():
                        item.offers.extend(_fields(content.get("schema", {}), openapi, f"answer {status} {media}"))
    return items


def subject_items(asyncapi):
    items = {}
    for name, channel in asyncapi["channels"].items():
        item = items[channel["address"]] = Item([f"stream {channel['description'].split()[-1].rstrip('.')}"], [])
        for message in channel["messages"].values():
            item.offers.extend(_fields(message["payload"], asyncapi, "message"))
            if asyncapi["operations"][name]["action"] == "receive":
                item.needs.extend(f"message.{field}" for field in _required(message["payload"], asyncapi))
    return items


def _variants(schema, document):
    if "$ref" in schema:
        return _variants(document["components"]["schemas"].get(schema["$ref"].rpartition("/")[2], {}), document)
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [variant for choice in choices for variant in _variants(choice, document)] if choices else [schema]


def _fields(schema, document, path, depth=5):
    """List the dotted path of each field in a JSON schema, and each value of an enumeration."""
    yield path
    for variant in _variants(schema, document) if depth else ():
        values = [variant["const"]] if "const" in variant else variant.get("enum", ())
        yield from (f"{path}={value}" for value in values)
        if isinstance(variant.get("items"), dict):
            yield from _fields(variant["items"], document, f"{path}[]", depth - 1)
        for name, field in variant.get("properties", {}).items():
            yield from _fields(field, document, f"{path}.{name}", depth - 1)


def _required(schema, document):
    """Name the fields that every form of an object must have."""
    forms = [set(variant.get("required", ())) for variant in _variants(schema, document) if "properties" in variant]
    return sorted(set.intersection(*forms)) if forms else []


async def served_items(api):
    """Describe the routes and subjects, from the documents that all services together serve."""
    return {
        "routes": route_items(await api.get("/openapi.json")),
        "subjects": subject_items(await api.get("/asyncapi.json")),
    }


async def describe(api):
    """Describe the whole interface, for the record of a release."""
    sections = await served_items(api) | {
        "commands": command_items(),
        "settings": setting_items(),
        "migrations": migration_items(),
    }
    return {
        section: {name: [list(dict.fromkeys(facts)) for facts in item] for name, item in items.items()}
        for section, items in sections.items()
    }
