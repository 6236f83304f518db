"""What a format makes of a record that is sound, but no event."""

from typing import NamedTuple


class Skip(NamedTuple):
    what: str
    """Such as "CloudTrail digest". Skips are counted by it, so it holds nothing from the record."""
