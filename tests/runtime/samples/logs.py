"""The routes that take another system's log."""

from tests.runtime.samples import ADMINISTER, APPEND, Sample

UPLOAD = APPEND + ADMINISTER
ITEM = {"auditID": "a-1", "stage": "RequestReceived", "verb": "get", "stageTimestamp": "2026-01-05T09:30:00Z"}


def samples(ids):
    return {
        "POST /api/v1/audit/ingest/kubernetes": Sample(APPEND, query={"timeout": "30s"}, body={"items": [ITEM]}),
        "POST /api/v1/audit/ingest/{format}": Sample(APPEND, path={"format": "auto"}, body=[ITEM], stranger=202),
        "POST /api/v1/audit/ingest/{format}/upload": Sample(UPLOAD, path={"format": "auto"}, body=[ITEM], stranger=202),
        "POST /api/v1/audit/ingest/{format}/preview": Sample(
            UPLOAD, path={"format": "auto"}, body=[ITEM], stranger=200
        ),
    }
