"""The index of a tenant's rules, so that an event meets only those that could match it.

A condition is split in two. Its gate is the part about the module, action and outcome, which is tested once for each
such kind of event. The rest is filed under one of the values that it requires, if it requires any, and is tested only
on the events that have that value.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from timeline_detection.conditions import OUTCOME
from timeline_detection.events import RuleEvent
from timeline_search.fields import ACTION, MODULE, Field
from timeline_search.matcher import Test, compile_test, matcher, work_on_names
from timeline_search.patterns import fold
from timeline_search.scope import MILLISECOND, STEP, Matchable, Reader, Scope, reader
from timeline_search.tree import (
    EVERYTHING,
    And,
    AnyItem,
    Equals,
    Or,
    Predicate,
    SameAs,
    Words,
    all_of,
    conjuncts,
    leaves,
)

_GATE_WORK, _NAME_BYTES = 0.4 * MILLISECOND, 256
"""A gate may take this much work on names of this size. It is kept cheap, because no allowance pays for it."""
_KEPT_KINDS = 2048
"""The kinds of event whose tables are remembered. This bounds the memory that a tenant with many actions takes."""
_FILING_WORK = 4 * STEP
"""The work of filing a condition under one value."""
_MAX_KEYS = 256
"""A condition that names more values is not filed, which bounds the size of a table."""

_Keys = frozenset[tuple[Field, str]]
"""Values of fields, in one letter case, of which every matching event has at least one."""


class _Choice(NamedTuple):
    """A condition can be filed in any one of these ways or, if it has alternatives, must be filed in each."""

    parts: list["_Ways"]
    needs_each: bool


_Ways = _Keys | _Choice


class EventKind(NamedTuple):
    """All that a gate looks at."""

    module: str
    action: str
    outcome: str | None


def by_kind(predicate: Predicate) -> Callable[[str, str, str | None], bool]:
    """Compile a predicate about a module, an action and an outcome into a function that remembers its answers."""
    test: Any = matcher(predicate)
    return lru_cache(maxsize=4096)(lambda *kind: bool(test(EventKind(*kind))))


class _Condition(NamedTuple):
    gate: Test
    rest: Test | None
    ways: _Ways | None
    keys: _Keys
    """All the keys that occur in `ways`."""


def _is_about_kind(predicate: Predicate) -> bool:
    return all(
        not isinstance(leaf, Words | SameAs | AnyItem) and leaf.field in (MODULE, ACTION, OUTCOME)
        for leaf, _ in leaves(predicate)
    )


def _ways_to_file(predicate: Predicate) -> _Ways | None:
    match predicate:
        case Equals(field, values) if len(values) <= _MAX_KEYS:
            return frozenset((field, fold(value)) for value in values)
        case And(parts) | Or(parts):
            ways = [way for way in map(_ways_to_file, parts) if way is not None]
            if isinstance(predicate, And):
                return _Choice(ways, needs_each=False) if ways else None
            return _Choice(ways, needs_each=True) if len(ways) == len(parts) else None
    return None


def _keys_in(ways: _Ways) -> _Keys:
    return frozenset().union(*map(_keys_in, ways.parts)) if isinstance(ways, _Choice) else ways


def _rarest(ways: _Ways, shares: Mapping[tuple[Field, str], float]) -> _Keys:
    """Choose the keys whose shares add up to the least."""
    if not isinstance(ways, _Choice):
        return ways
    choices = [_rarest(part, shares) for part in ways.parts]
    if ways.needs_each:
        return frozenset().union(*choices)
    return min(choices, key=lambda keys: math.fsum(shares[key] for key in keys))


_shared_test = lru_cache(maxsize=4096)(compile_test)
"""Equal predicates get the same function, so a gate that many rules have is tested once."""


@lru_cache(maxsize=8192)
def _split(predicate: Predicate) -> _Condition:
    gated, others, work = [], [], 0.0
    for part in conjuncts(predicate):
        if _is_about_kind(part) and work + (more := work_on_names(part, _NAME_BYTES)) <= _GATE_WORK:
            gated.append(part)
            work += more
        else:
            others.append(part)
    rest = all_of(others)
    ways = _ways_to_file(rest)
    if len(keys := _keys_in(ways or frozenset())) > _MAX_KEYS:
        ways, keys = None, frozenset()
    return _Condition(_shared_test(all_of(gated)), None if rest == EVERYTHING else compile_test(rest), ways, keys)


class Table(NamedTuple):
    """The numbers of the conditions whose gates an event has passed."""

    unfiled: list[int]
    filed: list[tuple[Reader, dict[str, list[int]]]]
    members: list[int]

    def candidates(self, scope: Scope) -> list[int]:
        """Return those that the scope's event could meet, in order. The scope pays for looking its values up."""
        found: set[int] = set()
        for read, by_value in self.filed:
            for value in by_value.keys() & read(scope).texts:
                found.update(by_value[value])
        return sorted(found.union(self.unfiled)) if found else self.unfiled


class RuleIndex:
    def __init__(self, conditions: Sequence[Predicate]) -> None:
        self._conditions = [_split(condition) for condition in conditions]
        self.rests = [condition.rest for condition in self._conditions]
        """For each condition, what a candidate must still pass. None if its gate says all."""
        self._gates = list(dict.fromkeys(condition.gate for condition in self._conditions))
        self._tables: dict[tuple[str, str, str | None], Table] = {}
        self._table_for_gates = lru_cache(maxsize=256)(self._build_table)

    def table(self, event: RuleEvent, new_scope: Callable[[Matchable], Scope] = Scope) -> Table:
        """Return the table for the event's kind. For a kind that is new, a `new_scope` pays for making it."""
        if (table := self._tables.get(key := (event.module, event.action, event.outcome))) is None:
            kind: Any = EventKind(*key)
            scope = new_scope(kind)
            passed = frozenset(gate for gate in self._gates if gate(scope))
            scope.spend(_FILING_WORK * sum(len(one.keys) for one in self._conditions if one.gate in passed))
            if len(self._tables) >= _KEPT_KINDS:
                del self._tables[next(iter(self._tables))]
            table = self._tables[key] = self._table_for_gates(passed)
        return table

    def matching(self, event: RuleEvent) -> list[int]:
        """Return the numbers of the conditions that the event meets, in order, whatever work that takes."""
        scope, rests = Scope(event), self.rests
        numbers = self.table(event).candidates(scope)
        return [number for number in numbers if (rest := rests[number]) is None or rest(scope)]

    def _build_table(self, passed: frozenset[Test]) -> Table:
        """File each condition under the values that the fewest events are likely to have."""
        members = {number: condition for number, condition in enumerate(self._conditions) if condition.gate in passed}
        shares = _shares(Counter(key for condition in members.values() for key in condition.keys))
        unfiled = []
        filed: defaultdict[Field, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, condition in members.items():
            if condition.ways is None:
                unfiled.append(number)
                continue
            for field, value in _rarest(condition.ways, shares):
                filed[field][value].append(number)
        fields = sorted(filed, key=repr)  # The order decides who pays for reading, and must be the same in every run.
        return Table(unfiled, [(reader(field, folded=True), filed[field]) for field in fields], list(members))


def _shares(demand: Counter[tuple[Field, str]]) -> dict[tuple[Field, str], float]:
    """Guess how common each value is: as common among events as among the values that rules ask of its field.

    That favours the fields that many rules use, such as the name of a call, so that few fields are read of an event.
    """
    of_field: Counter[Field] = Counter()
    for (field, _), count in demand.items():
        of_field[field] += count
    return {key: count / of_field[key[0]] for key, count in demand.items()}
