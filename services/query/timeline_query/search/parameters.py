"""The parameters that searches and counts share: hints, the names of fields, and lengths of time."""

import re

from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.filters import EventFilter
from timeline_search.fields import Field, field_named

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIT_WORDS = {"second": "1s", "minute": "1m", "hour": "1h", "day": "1d", "week": "1w"}


class HintedFilter(EventFilter):
    hints: bool = True
    """`false` saves looking for terms that match nothing, as when the same search is asked again and again."""


def read_field(parameter: str, name: str) -> Field:
    try:
        return field_named(name.strip())
    except ValueError as error:
        raise Refusal(400, "invalid_parameter", f"{parameter}: {quoted(name)} is no field: {error}.") from None


def read_fields(parameter: str, names: str, most: int) -> list[Field]:
    """Read a list with commas between. A comma inside a quoted key is part of the key."""
    listed = [name for name in re.findall(r'(?:"[^"]*"|[^,])+', names) if name.strip()]
    if not 1 <= len(listed) <= most:
        raise Refusal(400, "invalid_parameter", f"{parameter} takes 1 to {most} fields, with commas between.")
    return [read_field(parameter, name) for name in listed]


def read_interval(text: str) -> int:
    """Return the seconds in a length such as `15m` or `hour`. `1M` is refused, because it may mean a month."""
    found = re.fullmatch(r"([1-9][0-9]{0,5}) ?([smhdw]?)", _UNIT_WORDS.get(text.strip().lower(), text.strip()))
    if not found or (seconds := int(found[1]) * _UNIT_SECONDS[found[2]]) > 3660 * _UNIT_SECONDS["d"]:
        detail = f"interval: {quoted(text)} is no length such as 30s, 15m, 1h, 1d or 1w, of at most ten years."
        raise Refusal(400, "invalid_parameter", detail)
    return seconds
