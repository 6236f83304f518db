"""The numbers that tell equal lines apart, across the files of one log.

A reader numbers equal lines within a file, so those on the two sides of a rotation would get one id. A log's files are
not always read in order: a listing can miss a file that is being rotated, and a writer can go on in a renamed one.
Equal lines are interchangeable, so whichever is read later takes the next free number.
"""

from collections.abc import Iterable
from itertools import chain

from timeline_cli.importers.following.positions import Position
from timeline_contracts.former_ids import changed_ids
from timeline_formats.readers.streams import Item

_COUNTED_LINES = 200  # At each end of a file.


class Numbering:
    """It numbers one file's lines and notes them in its position, which is to be saved once they are stored."""

    def __init__(self, position: Position, of_log: Iterable[Position]) -> None:
        self._position = position
        self._taken: dict[str, int] = {}
        for other in of_log:
            if other.number != position.number:
                for digest, number in chain(other.first_numbers.items(), other.last_numbers.items()):
                    self._taken[digest] = max(number, self._taken.get(digest, 0))

    def numbered(self, item: Item) -> Item:
        if not (item.has_content_id and isinstance(item.outcome, dict)):
            return item
        return item._replace(outcome=item.outcome | changed_ids(item.outcome, self._numbered))

    def _numbered(self, event_id: str) -> str:
        shifts, first, last = self._position.shifts, self._position.first_numbers, self._position.last_numbers
        digest, _, in_file = event_id.rpartition("-")
        number = shifts.get(digest, 0) + int(in_file)
        own = max(first.get(digest, 0), last.pop(digest, 0))
        # A number that this file has had before is that of an unfinished last line, which is read again.
        if own < number <= self._taken.get(digest, 0):
            number = self._taken[digest] + 1
            shifts[digest] = number - int(in_file)
        last[digest] = max(number, own)
        if digest in first or len(first) < _COUNTED_LINES:
            first[digest] = last[digest]
        if len(last) > _COUNTED_LINES:
            del last[next(iter(last))]
        return f"{digest}-{number}"
