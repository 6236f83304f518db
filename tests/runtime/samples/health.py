"""What every service answers to anyone."""

from tests.runtime.samples import ANONYMOUS, Sample


def samples(ids):
    paths = ("/health", "/health/live", "/health/ready", "/metrics", "/openapi.json")
    return {f"GET {path}": Sample(ANONYMOUS) for path in paths}
