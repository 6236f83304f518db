"""Ids that nobody can guess, without `os.urandom` for each.

That call gives up the interpreter's lock, and beside a busy thread it takes milliseconds to get it back.
"""

import itertools
import os
import time
from hashlib import blake2s

_KEY = os.urandom(32)
_COUNT = itertools.count()


def new_id() -> str:
    """32 hex digits. The process id and the time tell apart forks and restored snapshots, which share the key."""
    return blake2s(b"%b%d %d %d" % (_KEY, os.getpid(), time.time_ns(), next(_COUNT)), digest_size=16).hexdigest()
