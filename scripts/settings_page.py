"""Print docs/settings.md: `python scripts/settings_page.py > docs/settings.md`."""

import json
from typing import Any

from timeline_runtime.settings import SECRETS, Settings

_TOP = """# Settings

Each is an environment variable. This page is made from the code, by `scripts/settings_page.py`.

One marked *secret* can be read from a file instead: name that in the same variable with `_FILE` at its end.
`timeline serve` also reads `TIMELINE_HOST` (127.0.0.1) and `TIMELINE_PORT` (8080).

| Variable | Default | |
|---|---|---|"""


def _shown(default: Any) -> str:
    if default in (None, [], {}):
        return ""
    text = ",".join(default) if isinstance(default, list) else default
    return f"`{text if isinstance(text, str) else json.dumps(text)}`"


def page() -> str:
    lines = [_TOP]
    for name, field in Settings.model_fields.items():
        default = "Required" if field.is_required() else _shown(field.default)
        lines.append(
            f"| `TIMELINE_{name.upper()}` | {default} | {field.description}{' *Secret.*' * (name in SECRETS)} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
