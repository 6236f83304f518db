"""The client of Timeline's API."""

from timeline_client.api import Client, Entry
from timeline_client.transport import Unreachable
from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter

__all__ = ["Client", "Entry", "EventFilter", "Refusal", "Unreachable"]
