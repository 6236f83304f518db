"""How a text names a person: surely, so that it is erased; nearly, so that it is reported; or not at all."""

import base64
import hashlib
import json
import random

import pytest

from tests.support.governance import erase
from tests.support.hiding import hidden
from tests.support.stack import shared
from timeline_contracts.actor_ids import is_opaque
from timeline_retention.erasure.decoding import readings
from timeline_retention.erasure.marks import Marks
from timeline_retention.erasure.person import Person

EMAIL, NAME = "rene.v@example.net", "René Voskuijl"
ERASED = [
    "/cb?to=%2Fp%3Fm%3Drene.v%2540example.net",
    "invoices_rene.v@example.net.pdf",
    "rene.v@example.net_2026-01.tar.gz",
    "cv-rene-voskuijl.docx",
    json.dumps({"who": json.dumps(NAME)}),
    "RENE.V_example.net#EXT#@corp.onmicrosoft.com",
    "rene.v&commat;example.net",
    "Ren&eacute;&nbsp;Voskuijl",
    "Rene\u0301 Vos\u200bkuijl",
    "Ren%E9+Voskuijl",
    "=?utf-8?Q?Ren=C3=A9_Voskuijl?=",
    r"b'Ren\xc3\xa9 Voskuijl'",
    "/unsubscribe/" + base64.urlsafe_b64encode(f"to={EMAIL}".encode()).decode(),
    "cmd=" + f"mail {EMAIL}".encode().hex().upper(),
    "avatar/" + hashlib.sha256(EMAIL.encode()).hexdigest(),
]
NAMED = [
    "rene.v+shop@example.net",
    "anna.rene.v@example.net",
    "rene.v@example.net.au",
    "rene.v at example dot net",
    r"CORP\rvos",
    "/Users/rvos/Desktop",
    "VoskuijlRene",
    "Voskuijl, R.",
    "René Voskuijl-Other",
]
UNTOUCHED = ["rene.w@example.net", "René Example", "nervos", "example.net", "100% sure &c;"]


def result_for(text, actor_id="rvos", name=NAME, email=EMAIL):
    person = Person(actor_id, [])
    person.learn({"name": name, "email": email})
    return {"header": "erased", "name_part": "named", None: "untouched"}[person.trace_in(text, "header")]


@pytest.mark.parametrize(("texts", "result"), [(ERASED, "erased"), (NAMED, "named"), (UNTOUCHED, "untouched")])
def test_each_spelling_gets_its_result(texts, result):
    assert {text: result_for(text) for text in texts} == dict.fromkeys(texts, result)


def test_the_reference_mentions_get_their_results():
    for case in map(json.loads, shared("inputs/mentions.jsonl").read_text().splitlines()):
        assert result_for(case["text"], "zquarles", "Zoë Quarles", "zoe.q@example.org") == case["result"], case


def test_the_person_is_found_under_any_nesting_of_encodings():
    for seed in range(1500):
        chance = random.Random(seed)
        text = hidden(chance, chance.choice([EMAIL, NAME]), depth=5)
        assert result_for(text) == "erased", (seed, text)
        assert result_for(hidden(chance, "kim.w@example.net", depth=3)) == "untouched", seed


def test_decoding_stops_on_a_text_that_never_ends_decoding():
    text = "%" + "25" * 20_000
    assert sum(map(len, readings(text))) < 70 * len(text)


def test_a_value_in_a_script_without_spaces_and_an_address_keep_their_bounds():
    marks = Marks(["山田太郎", "10.0.0.1"])
    found = [
        marks.in_json(text)
        for text in ("これは山田太郎です", "山田花子と太郎", "ip-10.0.0.1:80", "10.0.0.12", "1.10.0.0.1")
    ]
    assert found == [True, False, True, False, False]


def test_only_numbers_and_random_characters_make_an_id_opaque():
    opaque = [
        "u-104",
        "p1",
        "0",
        "user_42",
        "0b5a5c0e-8d0b-4c55-9b7e-3f6a41d2a7e4",
        "00u1a2b3c4D5e6F7g8h9",
        "auth0|5f7c",
    ]
    readable = ["ann", "jo", "ann42", "u1@example.com", "arn:aws:iam::123456789012:user/ann", "christinaandersson1984"]
    assert [actor_id for actor_id in opaque + readable if is_opaque(actor_id)] == opaque


async def test_the_mark_of_a_redaction_is_not_taken_for_their_name(api):
    own = {"id": "p1", "email": "zoe.f@example.com"}
    events = [{"actor": own}, {"actor": own | {"name": "[REDACTED]"}}, {"description": "Mail to zoe.f@example.com"}]
    await api.store([*events, {"details": {"password": "hush-hush"}}])
    answer = await erase(api, "p1")
    assert (answer["complete"], answer["remaining"]) == (True, [])
