"""All routes about anomalies."""

from timeline_runtime.routes import Routes

routes = Routes("/api/v1/audit/anomalies")
