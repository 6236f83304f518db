"""The person who is being erased, and whether a value names them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple

from timeline_contracts.actor_ids import WORDS_FOR_PEOPLE, is_opaque
from timeline_contracts.governance import Reason
from timeline_contracts.names import REDACTED, action_name
from timeline_retention.erasure.marks import Marks, Text, fold, text_of, words_in

_EMAIL = re.compile(r"""(?<![^\s<>(),;"@])[^\s<>(),;"@]++@[^\s<>(),;"]++""")
_EMAIL_IN_AN_ID = re.compile(r"(?<![\w.+'#-])[\w.+'#-]++@[\w-]++(?:\.[\w-]++)++")
_GUEST = re.compile(r"(.+)_([^_]+)#EXT#@.*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2,}")
# A shorter part before the @, such as `info` or `ann`, says nothing without its domain.
_SHORTEST_USER_NAME = 5


class Trait(NamedTuple):
    """One value of an identity, such as the `email` ann@example.com."""

    field: str
    value: str


class Person:
    """An actor id, with what is known of the identity behind it, sorted by how surely each value means this person."""

    def __init__(self, actor_id: str, terms: Iterable[str], resource_types: Iterable[str] = ()) -> None:
        self.actor_id, self.terms = actor_id, list(terms)
        self.own = Marks()
        """What is erased in their own events: all of their identity."""
        self.telling = Marks()
        """What is erased in anyone's: `root`, a shared address or a common browser would blank too much."""
        self.certain = Marks()
        """What no namesake has."""
        self.addresses = Marks()
        self.name_parts = Marks()
        """User names, a name of one word, and the parts of a longer one in any order. These are only reported."""
        self.id = Marks([actor_id])
        self.id_is_opaque = is_opaque(actor_id)
        self.traits: set[Trait] = set()
        self._resource_types = {name.casefold() for name in resource_types}
        self._emails_in_id = _EMAIL_IN_AN_ID.findall(actor_id)
        for term in self.terms:
            self._add_certain(term)
            if _is_a_name(term):
                self._learn_name_parts(term)
        for email in (*self._emails_in_id, *filter(_EMAIL_IN_AN_ID.fullmatch, self.terms)):
            self._learn_email(email)
        if not self.id_is_opaque:
            # The user name in an ARN, a path or `DOMAIN\\name` stands last.
            user_name = re.split(r"[/\\:|]", actor_id)[-1]
            for spelling in (actor_id,) if is_opaque(user_name) else (actor_id, user_name):
                self.own.add(spelling)
                self.name_parts.add(spelling)

    def _add_certain(self, value: str) -> None:
        for marks in (self.own, self.telling, self.certain):
            marks.add(value)

    def learn(self, identity: Mapping[str, Any]) -> None:
        """Take in the identity of one of the person's own events."""
        for field, stored in identity.items():
            # The mark that a redaction or an erasure leaves is nobody's name, and would be found wherever one was.
            value = stored.replace(REDACTED, " ").strip() if isinstance(stored, str) else ""
            if field == "salt" or not value or Trait(field, value) in self.traits:
                continue
            self.traits.add(Trait(field, value))
            self.own.add(value)
            if field == "ipAddress":
                for address in _addresses(value):
                    self.own.add(address)
                    self.addresses.add(address)
            elif field in ("name", "email"):
                self._learn_name(value, field)

    def _learn_name(self, value: str, field: str) -> None:
        """Learn from a field that holds a name, an e-mail, or both as in `Ann Example <ann@example.com>`."""
        emails = _EMAIL.findall(value) or ([value] if "@" in value.strip("@") else [])
        for email in emails:
            self._learn_email(email)
        name = _EMAIL.sub("", value).strip("<>() ")
        if (field == "name" or name != value) and sum(bool(words_in(fold(word))) for word in name.split()) > 1:
            self.own.add(name)
            self.telling.add(name)
            self._learn_name_parts(name)
        else:
            self.name_parts.add(name)

    def _learn_email(self, email: str) -> None:
        """Learn an address, its spelling as the name of a guest in Entra, and the digests that stand for it."""
        if guest := _GUEST.fullmatch(email):
            self._add_certain(email)
            email = f"{guest[1]}@{guest[2]}"
        user_name, _, domain = email.rpartition("@")
        data = email.lower().encode(errors="replace")
        digests = (hashlib.new(kind, data, usedforsecurity=False).hexdigest() for kind in ("md5", "sha1", "sha256"))
        for spelling in (email, f"{user_name}_{domain}#EXT#", *digests):
            self._add_certain(spelling)
        user_name = user_name.partition("+")[0]
        if len(user_name) >= _SHORTEST_USER_NAME and user_name.casefold() not in WORDS_FOR_PEOPLE:
            self.name_parts.add(user_name)
        else:
            self.name_parts.add(f"{user_name} {domain}", any_order=True)

    def _learn_name_parts(self, name: str) -> None:
        if len(words := _WORD.findall(fold(name))) > 1:
            first, last = words[0], words[-1]
            self.name_parts.add(f"{first} {last}", any_order=True)
            for spelling in (f"{first} {last}", f"{last} {first}", f"{first[0]} {last}", f"{last} {first[0]}"):
                self.name_parts.add(spelling)

    def trace_in(self, value: Any, if_named: Reason) -> Reason | None:
        """Say why a value that stays may be the person's: `if_named` if it plainly names them, or a weaker reason."""
        text = text_of(value)
        if self.telling.in_text(text):
            return if_named
        if self.addresses.in_text(text):
            return "address"
        return "name_part" if self._is_nearly_named_in(text) else None

    def _is_nearly_named_in(self, text: Text) -> bool:
        return self.telling.nearly_in(text) or self.name_parts.nearly_in(text)

    def is_named_in(self, value: Any) -> bool:
        """Say whether a value holds their e-mail, their whole name, an address of theirs or a term."""
        text = text_of(value)
        return self.telling.in_text(text) or self.addresses.in_text(text)

    def is_mentioned_in(self, value: Any) -> bool:
        """Say whether a value may name them, by their id too. An address does not count, since others may share it."""
        text = text_of(value)
        return self._is_nearly_named_in(text) or self.id.in_text(text)

    def may_be_in(self, text: Text, *, by_id_too: bool = True) -> bool:
        """Cast the widest net: say whether a text has anything for which it could be erased or reported."""
        return self._is_nearly_named_in(text) or self.addresses.in_text(text) or (by_id_too and self.id.in_text(text))

    def as_subject(self, resource_type: Any, resource_id: Any, content: Any) -> Reason | None:
        """Say whether an event is `about` the person by their id, or only has a resource with the `same_id`."""
        is_resource = resource_id is not None and str(resource_id) == self.actor_id
        if is_resource and (resource_type is None or self._means_a_person(str(resource_type))):
            return "about"
        if self._refers_to_them(content, under_a_person=False):
            return "about"
        return "same_id" if is_resource else None

    def _means_a_person(self, name: str) -> bool:
        words = {word.removesuffix("s") for word in re.split(r"[._]", action_name(name))}
        return name.casefold() in self._resource_types or not words.isdisjoint(WORDS_FOR_PEOPLE)

    def _refers_to_them(self, value: Any, *, under_a_person: bool) -> bool:
        """Look for their id as a whole value under a key such as `userId`, or as the `id` of such an object."""
        if isinstance(value, dict):
            return any(
                self._refers_to_them(item, under_a_person=under_a_person if key == "id" else self._means_a_person(key))
                for key, item in value.items()
            )
        if isinstance(value, list):
            return any(self._refers_to_them(item, under_a_person=under_a_person) for item in value)
        return under_a_person and str(value) == self.actor_id

    def fields_given(self) -> set[str]:
        """Say which of `name`, `email` and `ipAddress` the terms and the id stand in for, judging by their form."""
        return {
            "email" if "@" in term else "ipAddress" if _addresses(term) else "name"
            for term in (*self.terms, *self._emails_in_id)
            if "@" in term or _addresses(term) or _is_a_name(term)
        }


def _is_a_name(term: str) -> bool:
    return "@" not in term and not any(map(str.isdigit, term))


def _addresses(text: str) -> list[str]:
    """List the addresses in a text such as a forwarded list, without their ports and zones."""
    found = []
    for part in re.findall(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w.:])", text):
        with suppress(ValueError):
            if not ip_address(part).is_unspecified:
                found.append(part)
    return found


def values_of(layer: Mapping[str, Any]) -> list[Any]:
    """List a layer's values, without the salt and without the members' own names, which a person may share."""
    return [value for key, value in layer.items() if key != "salt"]
