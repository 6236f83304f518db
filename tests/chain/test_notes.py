"""Keys, signed notes and checkpoints."""

import pytest

from tests.support.stack import shared
from timeline_chain.checkpoints import open_checkpoint, parse_body, sign_checkpoint
from timeline_chain.keys import SigningKey, VerifierKey
from timeline_chain.merkle import Frontier
from timeline_chain.notes import BadNote, UnknownKey, open_note, sign_note

ROOT = bytes(range(32))
ROOT_TEXT = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="


def test_the_published_note_opens_and_an_unknown_signer_is_named():
    folder = shared("data/vectors-c2sp")
    key = VerifierKey.parse((folder / "signed-note.vkey").read_text())
    note = (folder / "signed-note.txt").read_text(encoding="utf-8")
    assert open_note(note, [key]) == (note.partition("\n")[0] + "\n", key)
    unknown = (folder / "checkpoint-nokey.txt").read_text(encoding="utf-8")
    with pytest.raises(UnknownKey, match=unknown.partition("\n")[0]):
        open_note(unknown, [key])


def test_another_logs_checkpoints_sign_the_roots_that_we_compute():
    folder = shared("data/vectors-checkpoint-tessera")
    key = VerifierKey.parse((folder / "log.vkey").read_text())
    bundle, tree = (folder / "tile/entries/000.p/15").read_bytes(), Frontier()
    for size in range(16):
        text, _ = open_note((folder / f"checkpoint.{size}").read_text(encoding="utf-8"), [key])
        assert parse_body(text) == (key.name, size, tree.root())
        end = 2 + int.from_bytes(bundle[:2])
        tree.append(bundle[2:end])
        bundle = bundle[end:]


def test_keys_read_back_and_a_mistyped_one_is_refused(signing_key):
    assert SigningKey.parse(signing_key.secret_text() + "\r\n").sign(b"x") == signing_key.sign(b"x")
    public = str(signing_key.verifier)
    assert VerifierKey.parse(public).verifies(signing_key.sign(b"x"), b"x")
    with pytest.raises(ValueError, match="its own id"):
        VerifierKey.parse("x" + public)
    with pytest.raises(ValueError, match="not an Ed25519 signing key"):
        SigningKey.parse(public)


def test_no_character_of_a_checkpoint_can_change(signing_key):
    signed = sign_checkpoint(signing_key, "acme", 2, 7, ROOT)
    note, trusted = signed.note, [signing_key.verifier]
    assert open_checkpoint(note, trusted, "acme") == signed
    for at, old in enumerate(note):
        for new in {"", "B", "\n", "\ud800"} - {old}:
            with pytest.raises(BadNote):
                open_checkpoint(note[:at] + new + note[at + 1 :], trusted)


def test_a_witness_may_cosign_but_only_a_trusted_key_counts(signing_key):
    witness = SigningKey.generate("witness.example")
    cosigned = sign_note("text\n", signing_key) + sign_note("text\n", witness).removeprefix("text\n\n")
    assert open_note(cosigned, [signing_key.verifier]) == ("text\n", signing_key.verifier)
    with pytest.raises(UnknownKey):
        open_note(cosigned, [SigningKey.generate("log.example").verifier])


@pytest.mark.parametrize(
    "start",
    ["log.example/other/1\n7", "else.example/acme/1\n7", "log.example/acme/0\n7", "log.example/acme/1\n07"],
)
def test_a_signed_text_that_is_not_this_tenants_checkpoint_is_refused(signing_key, start):
    with pytest.raises(BadNote):
        open_checkpoint(sign_note(f"{start}\n{ROOT_TEXT}\n", signing_key), [signing_key.verifier], "acme")


def test_extension_lines_are_passed_over(signing_key):
    note = sign_note(f"log.example/acme/1\n7\n{ROOT_TEXT}\nmore\n", signing_key)
    assert open_checkpoint(note, [signing_key.verifier]) == ("acme", 1, 7, ROOT, note)
