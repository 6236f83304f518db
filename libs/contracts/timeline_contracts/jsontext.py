"""JSON in and out, with every number kept as exactly as it was written."""

import json
from decimal import Decimal
from typing import Any, NoReturn

import msgspec

from timeline_contracts.errors import Refusal

encode = msgspec.json.Encoder(decimal_format="number").encode


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_decode_ordinary = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_narrow = json.JSONDecoder(parse_float=Decimal, parse_constant=_refuse_constant).decode
_decode_wide = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=_refuse_constant).decode


def decode(data: bytes) -> Any:
    """Do what `parse` does, but raise the parser's own errors.

    msgspec is the fast parser, but refuses a byte-order mark, half a surrogate pair and over 4,300 digits. The standard
    library's takes those, and words the error for all that is not JSON.
    """
    try:
        return _decode_ordinary(data)
    except (msgspec.DecodeError, ValueError):
        text = data.decode("utf-8-sig", "surrogatepass")
    try:
        return _decode_narrow(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        return _decode_wide(text)


def parse(text: bytes) -> Any:
    """Read one JSON value in UTF-8. Numbers with a fraction or an exponent come back as `Decimal`."""
    try:
        return decode(text)
    except RecursionError:
        raise Refusal(400, "event_too_deep", "The JSON nests too deeply (TIMELINE_MAX_EVENT_DEPTH).") from None
    except ArithmeticError:
        raise Refusal(400, "invalid_json", "Not valid JSON: a number's exponent is too large.") from None
    except ValueError as error:
        raise Refusal(400, "invalid_json", f"Not valid JSON: {error}.") from None


def encode_well_formed(value: Any) -> bytes:
    """Encode a value as JSON. Half a surrogate pair becomes U+FFFD, as the log would store it."""
    try:
        return encode(value)
    except UnicodeEncodeError:
        return encode(well_formed(value))


def well_formed(value: Any) -> Any:
    """The same value with U+FFFD for each half of a surrogate pair, which UTF-8 cannot hold."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [well_formed(item) for item in value]
    if isinstance(value, dict):
        mended: dict[str, Any] = {}
        for key, item in value.items():
            key = well_formed(key)
            while key in mended:  # Two keys that differed only in their halves both stay.
                key += "\ufffd"
            mended[key] = well_formed(item)
        return mended
    return value


def deeper_than(value: Any, limit: int) -> bool:
    """Whether objects and arrays nest more than `limit` levels, the outermost being the first."""
    level = [value]
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
