"""The client of Timeline's API."""

from timeline_chain.verifier import Broken
from timeline_client.api import Client, Entry
from timeline_client.transport import Unreachable
from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter

__all__ = ["Broken", "Client", "Entry", "EventFilter", "Refusal", "Unreachable"]
