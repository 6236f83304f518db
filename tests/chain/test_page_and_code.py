"""Timeline writes and verifies the vectors of docs/log-format.md, and the page names all that the code has."""

from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from timeline_chain.entries import Entry, Hashed, Header, Link, canonical, decode_header, decode_link, id_digest
from timeline_chain.heads import Head
from timeline_chain.keys import SigningKey
from timeline_chain.merkle import Frontier
from timeline_chain.records import Erase, Purge, Resume
from timeline_chain.verifier import Broken, Reason, Walk, check_layers


@pytest.fixture
def entries(vectors):
    layers = "link", "header", "identity", "content"
    return [Entry(*(vectors[f"Entry {n}"][layer].encode() for layer in layers)) for n in range(1, 6)]


def walk_over(entries):
    checked = [check_layers(entry, sequence) for sequence, entry in enumerate(entries, 1)]
    removals = {result.link.sequence: result.record for result in checked if isinstance(result.record, Purge | Erase)}
    walk = Walk("acme", Frontier())
    for entry, result in zip(entries, checked, strict=True):
        walk.step(entry, result, removals)
    return walk


def test_the_writer_makes_the_same_bytes(vectors, entries):
    key = SigningKey("log.example", Ed25519PrivateKey.from_private_bytes(bytes.fromhex(vectors["Key"]["seed"])))
    head, notes = Head("acme"), []
    for entry in entries:
        header, link = decode_header(entry.header), decode_link(entry.link)
        hashed = Hashed(header, sha256(canonical(header)).digest(), id_digest(header.id), entry.identity, entry.content)
        head.epoch = link.epoch
        head.extend(hashed, link.classification, link.timestamp, link.received_at)
        stored = head.sign(key)
        assert stored.last_link.encode() == entry.link
        notes.append(stored.checkpoint)
        head = Head.open("acme", stored, [key.verifier])
    assert notes[3:] == [vectors["Checkpoint 4"], vectors["Checkpoint 5"]]


def test_the_log_verifies_with_the_removals_that_its_records_authorise_and_no_other(vectors, entries):
    entries[0].identity, entries[0].identity_removed_by = None, 3
    entries[1] = Entry(entries[1].link, None, None, None, header_removed_by=4)
    walk = walk_over(entries)
    assert (walk.frontier.root().hex(), walk.erased, walk.purged) == (vectors["Entry 5"]["root"], 1, 1)
    assert [(gap.sequence, gap.epoch) for gap in walk.discontinuities] == [(5, 2)]
    entries[0].content, entries[0].content_removed_by = None, 3
    with pytest.raises(Broken, match="content is gone, and entry 3 does not authorise"):
        walk_over(entries)


def test_the_page_names_every_member_and_reason():
    page = (Path(__file__).parents[2] / "docs/log-format.md").read_text(encoding="utf-8")
    members = [name for kind in (Header, Link, Purge, Erase, Resume) for name in kind.__struct_encode_fields__]
    assert [name for name in (*members, *Reason) if f"`{name}`" not in page] == []
