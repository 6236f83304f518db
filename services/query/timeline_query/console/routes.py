"""The console's routes."""

from timeline_query.console import files, status

routes = [*files.routes, *status.routes]
