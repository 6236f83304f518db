"""What becomes of a mapped event after each answer of the log, whichever way it came."""

import io
import json
import secrets

from tests.support.logs import syslog
from timeline_contracts.errors import Refusal
from timeline_formats.pipeline import Piece, map_item
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import EventReader, Stream

REQUEST = {
    "kind": "Event",
    "apiVersion": "audit.k8s.io/v1",
    "auditID": "chosen",
    "stage": "ResponseComplete",
    "verb": "get",
    "user": {"username": "ada"},
    "requestReceivedTimestamp": "2024-03-07T13:06:56Z",
}


def item_of(text):
    [item] = EventReader(Options(year=2024)).read(Stream("log", io.BytesIO(text.encode())))
    return item


def test_an_event_takes_its_spare_id_once_and_only_for_a_fault_of_its_id():
    event = map_item(item_of(json.dumps(REQUEST | {"requestURI": f"/x?token={secrets.token_hex()}"})), Options())
    assert event.retry_after_refusal("event_too_large") is None
    retry = event.retry_after_refusal("event_id_conflict")
    assert retry == event.detached().retry_after_refusal("reserved_id")
    assert json.loads(retry.text)["id"].startswith("kubernetes-")
    assert retry.retry_after_refusal("event_id_conflict") is None

    kept = retry.refused(Refusal(409, "event_id_conflict", ""), None).text
    assert b"_formerId" in retry.text
    assert b"_formerId" not in kept
    assert [value for name, value in json.loads(kept, object_pairs_hook=list) if name == "id"] == [
        json.loads(retry.text)["id"]
    ]


def test_a_line_takes_its_spare_id_only_if_an_equal_one_is_stored_at_another_position():
    item = item_of(syslog("sshd[1]: Failed password for ada from 192.0.2.7 port 4022 ssh2"))
    line = map_item(item._replace(position="100"), Options(), Piece())
    assert json.loads(line.text)["id"] == item.outcome["id"]
    assert line.retry_after_refusal("event_id_conflict") is None
    assert line.retry_after_duplicate(None) is line.retry_after_duplicate(line.position) is None
    assert json.loads(line.retry_after_duplicate("another").text)["id"] == f"{item.outcome['id']}-{line.position}"
