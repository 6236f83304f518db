"""The part of somebody else's event that belongs in a person's access report."""

from typing import Any

from timeline_retention.erasure.marks import Marks
from timeline_retention.erasure.person import Person


def excerpt(value: Any, person: Person, others: Marks | None = None, *, whole: bool = False) -> Any:
    """Keep the values that mention the person, where they stand, and drop the rest. None means that nothing is left.

    Of something that is about the person, the `whole` is kept but for the values that have the marks of `others`.
    """
    if isinstance(value, dict):
        parts = {
            key: excerpt(item, person, others, whole=whole or person.is_mentioned_in(key))
            for key, item in value.items()
        }
        kept = {key: part for key, part in parts.items() if part is not None}
        # A first and a last name in fields of their own mention the person only together.
        plain = {key: item for key, item in value.items() if not isinstance(item, dict | list)}
        if not kept and person.is_mentioned_in(list(plain.values())):
            kept = {key: item for key, item in plain.items() if person.name_parts.shares_a_word_with(item)}
        return kept or None
    if isinstance(value, list):
        return [part for item in value if (part := excerpt(item, person, others, whole=whole)) is not None] or None
    return value if person.is_mentioned_in(value) or (whole and not (others and others.in_json(value))) else None
