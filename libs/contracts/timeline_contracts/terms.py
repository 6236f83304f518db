"""The search text of an event, and how a term is found in it.

The search text is the event's values as lower-case tokens with one space around each. A token is a name
(`alice`, `operator-b`, `203.0.113.7`), or the `:`, `/` or `@` that binds two names. The parts of names such
as `operator-b` follow at the end, so that `operator` is found too. Stored search texts depend on these rules:
a change to them needs a migration that rebuilds the column.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

# These stand first in the search text, in this order, so that `ip:…` can look in one of them.
TEXT_FIELDS = ("name", "email", "ipAddress", "userAgent", "description", "resourceName", "note")

_END = "\x1f"  # Ends each value, so that no phrase runs from one into the next.
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff"  # Scripts without spaces: each letter is a token.
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}++(?:[._+-]++{_LETTER}++)*+|[{_END}{_UNSPACED}]|(?<={_LETTER})[:/@]++(?=-?{_LETTER})")
_WHOLE = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]{1,3}(?:\.[0-9]{1,3}){3}"
_IS_WHOLE = re.compile(_WHOLE).fullmatch
_PART = re.compile(rf"(?:{_WHOLE})(?!{_LETTER})|{_LETTER}+|{_END}")
_MAX_TOKEN = 200  # A longer one is replaced by its digest: an index entry holds about 2,700 bytes.


def search_text(header_values: Iterable[str | None], identity: Mapping[str, Any], content: Mapping[str, Any]) -> str:
    texts = {**identity, **content}
    values = [texts.get(field, "").replace(_END, " ") for field in TEXT_FIELDS]
    values += filter(None, header_values)
    _flatten(content.get("details"), "", values)
    _flatten(content.get("diff"), "", values)
    tokens = _TOKEN.findall(_END.join(values).casefold())
    joined = [token for token in tokens if not token.isalnum() and token[0].isalnum() and not _IS_WHOLE(token)]
    tokens.append(_END)
    tokens += _PART.findall(_END.join(joined))
    return f" {' '.join(_bounded(tokens))} "


def _flatten(value: Any, key: str, values: list[str]) -> None:
    """Add each value as `key:value`, which is how a user would search for it."""
    if isinstance(value, dict):
        if key:
            values.append(key)
        for name, item in value.items():
            if isinstance(item, str):
                values.append(f"{name}:{item}")
            else:
                _flatten(item, name, values)
    elif isinstance(value, list):
        for item in value or [None]:
            _flatten(item, key, values)
    elif value is not None:
        values.append(f"{key}:{value}")
    elif key:
        values.append(key)


def _bounded(tokens: list[str]) -> list[str]:
    if max(map(len, tokens), default=0) <= _MAX_TOKEN:
        return tokens
    return [hashlib.sha256(token.encode()).hexdigest() if len(token) > _MAX_TOKEN else token for token in tokens]


class Needle(NamedTuple):
    """A search text matches if it has all of `tokens` and, where there is a `pattern`, that too.

    The pattern means the same to Python and to PostgreSQL.
    """

    tokens: list[str]
    pattern: str | None

    def found_in(self, text: str) -> bool:
        return all(f" {token} " in text for token in self.tokens) and bool(re.search(self.pattern or "", text))


def needle(term: str, field: str | None = None) -> Needle | None:
    """How to find a word or phrase, anywhere or in one of `TEXT_FIELDS`. None if it has no letter or digit."""
    tokens = _bounded(_TOKEN.findall(term.replace(_END, " ").casefold()))
    if not tokens:
        return None
    if len(tokens) == 1 and field is None:
        return Needle(tokens, None)
    before = after = " "
    if field and len(tokens) == 1 and (tokens[0].isalnum() or _IS_WHOLE(tokens[0])):
        before = after = "[ ._+-]"
    pattern = before + re.sub(r"[.+]", r"\\\g<0>", " ".join(tokens)) + after
    # An ARN or an IPv6 address is whole only where it does not go on.
    if binders := "".join(binder for binder in ":/" if any(binder in token for token in tokens)):
        pattern += f"(?![{binders}])"
    if field:
        pattern = f"^(?:[^{_END}]*{_END}){{{TEXT_FIELDS.index(field)}}}[^{_END}]*{pattern}"
    return Needle(tokens, pattern)
