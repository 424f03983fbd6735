"""Short turns at Python's lock, for background work that lets go of it many times.

Beside a busy script, such work would otherwise wait 5 ms after each of its native calls.
"""

from __future__ import annotations

import sys

_SHORT_SECONDS = 1e-4
_usual = sys.getswitchinterval()
_jobs: list[None] = []  # a count that needs no lock


def begin_job() -> None:
    global _usual
    if (interval := sys.getswitchinterval()) > 2 * _SHORT_SECONDS:
        _usual = interval
    _jobs.append(None)
    sys.setswitchinterval(_SHORT_SECONDS)


def end_job(*_: object) -> None:
    _jobs.pop()
    if not _jobs:
        sys.setswitchinterval(_usual)
