"""A limit on searches for a closed form, which SymPy may never end."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from mgpu_kernel.interrupts import within

Found = TypeVar("Found")

SECONDS_BEFORE_NUMBERS = 5.0
SECONDS_BEFORE_NOTHING = 60.0


def searched(search: Callable[[], Found], is_numeric: bool) -> Found:
    """What a search finds, or else `TimeoutError`. That comes sooner where a numeric method can take over."""
    return within(SECONDS_BEFORE_NUMBERS if is_numeric else SECONDS_BEFORE_NOTHING, search)
