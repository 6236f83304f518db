"""The vectors of docs/log-format.md follow from the page's own rules. Nothing of Timeline is imported here."""

import base64
import json
from hashlib import sha256

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def digest(text):
    return sha256(text.encode()).hexdigest()


def node(left, right):
    return sha256(b"\1" + left + right).digest()


def test_each_entry_follows_from_its_layers_and_the_entry_before(vectors):
    previous_hash, previous_system, epoch = "0" * 64, 0, 1
    for sequence in range(1, 6):
        entry = vectors[f"Entry {sequence}"]
        header, link = json.loads(entry["header"]), json.loads(entry["link"])
        assert (rfc8785.dumps(header).decode(), rfc8785.dumps(link).decode()) == (entry["header"], entry["link"])
        assert header["identityDigest"] == digest(entry["identity"])
        assert header["contentDigest"] == digest(entry["content"])
        epoch += header["action"] == "resume"
        assert link == {name: link[name] for name in ("timestamp", "receivedAt", "classification")} | {
            "v": 1,
            "tenantId": "acme",
            "sequence": sequence,
            "epoch": epoch,
            "previousHash": previous_hash,
            "previousSystem": previous_system,
            "idDigest": digest(header["id"]),
            "headerDigest": digest(entry["header"]),
        }
        assert entry["contentHash"] == (previous_hash := digest(entry["link"]))
        previous_system = sequence if link["classification"] == "system" else previous_system


def test_roots_and_proofs(vectors):
    entries = [vectors[f"Entry {sequence}"] for sequence in range(1, 6)]
    a, b, c, d, e = (sha256(b"\0" + bytes.fromhex(entry["contentHash"])).digest() for entry in entries)
    ab, cd = node(a, b), node(c, d)
    roots = a, ab, node(ab, c), node(ab, cd), node(node(ab, cd), e)
    assert [entry["root"] for entry in entries] == [root.hex() for root in roots]
    assert bytes.fromhex(vectors["Proofs"]["inclusion"]) == a + cd + e
    assert bytes.fromhex(vectors["Proofs"]["consistency"]) == c + d + ab + e


def test_key_and_checkpoints(vectors):
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(vectors["Key"]["seed"]))
    public = b"\1" + key.public_key().public_bytes_raw()
    key_id = sha256(b"log.example\n" + public).digest()[:4]
    assert vectors["Key"]["verifierKey"] == f"log.example+{key_id.hex()}+{base64.b64encode(public).decode()}"
    for size, epoch in ((4, 1), (5, 2)):
        root = base64.b64encode(bytes.fromhex(vectors[f"Entry {size}"]["root"])).decode()
        text = f"log.example/acme/{epoch}\n{size}\n{root}\n"
        signature = base64.b64encode(key_id + key.sign(text.encode())).decode()
        assert vectors[f"Checkpoint {size}"] == f"{text}\n— log.example {signature}\n"
