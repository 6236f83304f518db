"""Holding JSON to the schemas of an OpenAPI document."""

from functools import reduce


def assert_conforms(value, schema, document, where):
    """The part of JSON Schema that the description uses for structure. An undescribed member fails too."""
    if "$ref" in schema:
        schema = resolve(schema["$ref"], document)
    if "anyOf" in schema:
        faults = []
        for option in schema["anyOf"]:
            try:
                return assert_conforms(value, option, document, where)
            except AssertionError as fault:
                faults.append(fault)
        raise AssertionError(faults)
    kinds = {dict: "object", list: "array", str: "string", int: "integer number", float: "number", bool: "boolean"}
    assert schema.get("type", "") in kinds.get(type(value), "null"), where
    if isinstance(value, dict):
        assert value.keys() >= set(schema.get("required", ())), where
        for key, item in value.items():
            member = schema.get("properties", {}).get(key, schema.get("additionalProperties", {}))
            assert member is not False, f"{where}.{key}"
            assert_conforms(item, {} if member is True else member, document, f"{where}.{key}")
    for item in value if isinstance(value, list) else ():
        assert_conforms(item, schema.get("items", {}), document, f"{where}[]")


def resolve(reference, document):
    return reduce(dict.__getitem__, reference.removeprefix("#/").split("/"), document)
