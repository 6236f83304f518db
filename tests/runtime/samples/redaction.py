"""The paths that are never, and always, redacted."""

from tests.runtime.samples import ADMINISTER, APPEND, Sample


def samples(ids):
    return {
        "GET /api/v1/audit/redaction": Sample(ADMINISTER + APPEND),
        "PUT /api/v1/audit/redaction": Sample(ADMINISTER, body={"keep": [], "also": []}),
    }
