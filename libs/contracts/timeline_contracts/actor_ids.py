"""Whether an actor's id says who they are, as an e-mail address or a user name does, or is opaque."""

import re

WORDS_FOR_PEOPLE = frozenset(
    """account actor admin applicant assignee author candidate client contact customer employee identity individual
    member owner patient people person principal profile recipient requester staff student subject subscriber user
    username""".split()  # noqa: SIM905
)
_PREFIXES = WORDS_FOR_PEOPLE - {"admin"} | {"usr", "uid", "cus", "emp", "acct", "key", "auth0"}
_NUMBERED = re.compile(r"[a-z]{0,2}[0-9]*|[0-9a-f]{4,}")
_DIGITS_WITHIN = re.compile(r"[0-9][a-z]")
_SHORTEST_RANDOM = 16


def is_opaque(actor_id: str) -> bool:
    """Say whether an id is only numbers, random characters and prefixes, such as `u-104` or a UUID.

    In doubt it is not, because an id that is taken for opaque is left behind without a word.
    """
    folded = actor_id.casefold()
    if "@" in folded or not any(map(str.isdigit, folded)):
        return False
    return all(
        _NUMBERED.fullmatch(part)
        or part in _PREFIXES
        or part.rstrip("0123456789") in _PREFIXES
        or (len(part) >= _SHORTEST_RANDOM and len(_DIGITS_WITHIN.findall(part)) > 1)
        for part in re.findall(r"[^\W_]+", folded)
    )
