"""The events that every measurement uses: about 600 bytes of JSON, with random ids."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

_WHAT = [
    (module, action)
    for module in ("authority", "policy", "scanner", "release", "findings", "notify")
    for action in ("create", "update", "delete", "read", "approve")
]


def make_events(count, seed, days=30):
    """JSON texts, in time order over the `days` before now."""
    dice, now = random.Random(seed), datetime.now(UTC)

    def random_id():
        return str(uuid.UUID(int=dice.getrandbits(128), version=4))

    correlation = random_id()
    for number in range(count):
        module, action = dice.choice(_WHAT)
        user, project = dice.randrange(200), dice.randrange(5000)
        if dice.random() < 0.3:
            correlation = random_id()
        event = {
            "id": random_id(),
            "timestamp": (now - timedelta(days=days) * (1 - number / count)).isoformat(),
            "module": module,
            "action": action,
            "severity": "warning" if dice.random() < 0.05 else "info",
            "outcome": "failure" if dice.random() < 0.03 else "success",
            "actor": {
                "id": f"u-{user}",
                "type": "user",
                "name": f"Person {user}",
                "email": f"person{user}@example.com",
                "ipAddress": f"203.0.113.{user}",
                "userAgent": "Mozilla/5.0 (X11; Linux x86_64) Firefox/146.0",
            },
            "resource": {"type": "project", "id": f"p-{project}", "name": f"Project {project}"},
            "description": f"Asked {module} to {action} the project",
            "details": {"method": "POST", "status": 200, "durationMs": dice.randrange(900)},
            "correlationId": correlation,
            "tags": ["prod"],
        }
        yield json.dumps(event, separators=(",", ":")).encode()
