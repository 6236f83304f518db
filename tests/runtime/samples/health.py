"""What every service answers to anyone, and the query service to an operator."""

from tests.runtime.samples import ANONYMOUS, OPERATE, Sample


def samples(ids):
    paths = ("/health", "/health/live", "/health/ready", "/metrics", "/openapi.json", "/asyncapi.json")
    operator = {f"GET {path}": Sample(OPERATE) for path in ("/doctor/checks", "/api/v1/operator/status")}
    return {f"GET {path}": Sample(ANONYMOUS) for path in paths} | operator
