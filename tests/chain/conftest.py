import re
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def vectors():
    """The test vectors of docs/log-format.md by heading: a checkpoint as its text, any other as its named lines."""
    page = (Path(__file__).parents[2] / "docs/log-format.md").read_text(encoding="utf-8")
    blocks = re.findall(r"### ([^\n]+)\n.*?```text\n(.*?)```", page.partition("\n## Test vectors\n")[2], re.DOTALL)
    return {
        title: text if title.startswith("Checkpoint") else dict(line.split(" ", 1) for line in text.splitlines())
        for title, text in blocks
    }
