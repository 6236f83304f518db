"""A pack's file or a kind of rule that is added in the wrong way fails here, and is not ignored."""

from pathlib import Path

import pytest

from tests.support.rules import rule
from timeline_contracts.anomaly import params
from timeline_contracts.anomaly.rules import BusinessHours
from timeline_contracts.limits import Limits
from timeline_detection import packs
from timeline_detection.kinds.table import detectors_of


def test_every_file_among_the_packs_is_loaded():
    root, loaded = Path(packs.__file__).parent, {(shipped.pack, shipped.yaml) for shipped in packs.pack_rules()}
    files = [path for path in root.rglob("[!.]*") if path.is_file() and path.suffix not in (".py", ".pyc")]
    ignored = [str(path) for path in files if (path.parent.name, path.read_text(encoding="utf-8")) not in loaded]
    assert not ignored, "A rule's path must be packs/SOURCE/NAME.yml."
    assert len(files) == len(packs.pack_rules())


@pytest.mark.parametrize("kind", [kind for kind in params.KINDS if kind != "sigma"])
def test_each_kind_has_detectors_and_a_new_kind_does_not_inherit_them(kind, monkeypatch):
    known = rule(kind)
    assert detectors_of("acme", known, BusinessHours(), Limits())

    monkeypatch.setitem(params.KINDS, "new_kind", params.KINDS[kind])
    with pytest.raises(NotImplementedError, match="new_kind has no case"):
        detectors_of("acme", known.model_copy(update={"rule_kind": "new_kind"}), BusinessHours(), Limits())
