"""Headers and links are written by a plain encoder. An independent RFC 8785 library must give the same bytes."""

import json

import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from timeline_chain.entries import Header, Link, canonical, hash_event
from timeline_contracts.events import Event
from timeline_contracts.times import now

TEXT = st.text(st.sampled_from('a"\\/\0\b\x1f\x7f\x80\u2028é€\uffff😀'), max_size=6)
NUMBER = st.integers(0, 2**53 - 1)


def is_canonical(value):
    return canonical(value) == rfc8785.dumps(json.loads(canonical(value)))


def test_fields_stand_in_the_order_of_their_names():
    for layer in (Header, Link):
        assert list(layer.__struct_encode_fields__) == sorted(layer.__struct_encode_fields__)


def test_every_character_is_escaped_as_the_rfc_says():
    text = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x10100), 0x10FFFF]))
    assert canonical(text) == rfc8785.dumps(text)


@settings(max_examples=50)
@given(
    st.fixed_dictionaries(
        {"id": TEXT, "module": TEXT, "action": TEXT},
        optional={"actor_id": TEXT, "resource_id": TEXT, "outcome": TEXT, "tags": st.lists(TEXT, max_size=3)},
    ),
    st.none() | TEXT,
    st.dictionaries(st.text("abAB_1", max_size=3), TEXT | NUMBER, max_size=4),
)
def test_a_sealed_header_is_canonical_and_leaves_out_what_is_absent(fields, submitted_by, provenance):
    header = hash_event(Event(timestamp=now(), classification="none", **fields), submitted_by, provenance).header
    assert is_canonical(header)
    assert None not in json.loads(canonical(header)).values()


@settings(max_examples=50)
@given(st.tuples(*(NUMBER if kind is int else TEXT for kind in Link.__annotations__.values())))
def test_a_link_is_canonical(values):
    assert is_canonical(Link(*values))


def test_each_layer_of_each_entry_has_a_salt_of_its_own():
    event = Event(id="e", timestamp=now(), module="a", action="b", classification="none")
    hashed = [hash_event(event, None) for _ in range(300)]
    salts = {json.loads(layer)["salt"] for event in hashed for layer in (event.identity, event.content)}
    assert (len(salts), {len(bytes.fromhex(salt)) for salt in salts}) == (600, {16})
