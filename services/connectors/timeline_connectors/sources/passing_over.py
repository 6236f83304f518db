"""Counts the files that a source passes over, and tells when it reads in vain, which is to get no event from them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from timeline_connectors.failures import plain
from timeline_contracts.connectors.sources import PassedObject
from timeline_contracts.times import now
from timeline_formats.readers.previews import with_field_names
from timeline_formats.readers.streams import PassedOver
from timeline_store.connectors.sources import LaneName, Progress

_EXAMPLES, _TEXT_LENGTH = 10, 1200  # The status names the latest few files, with room for S3's longest key.
# A log may share its bucket with other files. Only so many in a row, for so long, mean that it is no longer read.
_MOST_IN_VAIN, _LONGEST_IN_VAIN = 20, timedelta(hours=1)


def count(progress: Progress, files: Sequence[PassedOver]) -> None:
    examples = [
        PassedObject(name=plain(file.name, _TEXT_LENGTH), reason=plain(with_field_names(file.reason), _TEXT_LENGTH))
        for file in files[-_EXAMPLES:]
    ]
    progress.passed_over.count += len(files)
    progress.passed_over.examples = [*progress.passed_over.examples, *examples][-_EXAMPLES:]


def count_in_vain(progress: Progress, lane: LaneName, files: Sequence[PassedOver], refused: int) -> None:
    """Count documents of which none gave an event. `refused` is their number if any gave a dead letter.

    Once a source has had events, only new objects count, and not a log that merely has nothing of interest.
    """
    if progress.last_event_at is None:
        in_vain = refused or len(files)
    else:
        in_vain = refused or sum(not file.is_understood for file in files) if lane == "poll" else 0
    if in_vain:
        progress.in_vain += in_vain
        progress.in_vain_since = progress.in_vain_since or now()


def complaint(progress: Progress, time: datetime) -> str | None:
    """Say why the source is not well, if it reads and stores nothing."""
    if not progress.in_vain_since:
        return None
    is_long_run = progress.in_vain >= _MOST_IN_VAIN
    advice = "What it has passed over, and its dead letters, say why."
    if progress.last_event_at is None and (is_long_run or (progress.backfill and progress.backfill.done)):
        return f"Nothing that it has read gives an event. {advice}"
    if is_long_run and time - progress.in_vain_since >= _LONGEST_IN_VAIN:
        return f"None of the last {progress.in_vain:,} objects or pages has given an event. {advice}"
    return None
