"""The packs: the Sigma rules that Timeline comes with, one folder for each source and one file for each rule."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from timeline_detection.sigma.documents import Heading, heading_of


class PackRule(NamedTuple):
    pack: str
    heading: Heading
    yaml: str


@cache
def pack_rules() -> tuple[PackRule, ...]:
    """Read all packs' rules, in the order of their paths."""
    folders = sorted((folder for folder in files(__name__).iterdir() if folder.is_dir()), key=str)
    texts = (
        (folder.name, file.read_text(encoding="utf-8"))
        for folder in folders
        for file in sorted(folder.iterdir(), key=str)
        if file.name.endswith(".yml")
    )
    return tuple(PackRule(pack, heading_of(text), text) for pack, text in texts)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def packs_version() -> str:
    """Give a digest that changes whenever a pack's rule does."""
    return digest_of("".join(rule.yaml for rule in pack_rules()))
