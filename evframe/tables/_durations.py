"""Lengths of time, as hours."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Sequence
from typing import Any

from evframe.tables._numbers import cell_text, is_missing

_DURATION = re.compile(
    r"(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-)?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
)
_SAMPLE = 50


def hours_of(cell: Any) -> float:
    """``25:30`` is 25.5. NaN for anything else."""
    if not (match := _DURATION.fullmatch(cell_text(cell))):
        return math.nan
    hours = int(match["hours"]) + int(match["minutes"]) / 60 + float(match["seconds"] or 0) / 3600
    return 24 * int(match["days"] or 0) + (-hours if match["minus"] else hours)


def are_durations(cells: Sequence[Any]) -> bool:
    """Whether they are lengths of time. If a clock could show them all, they are times of day."""
    sample = [hours_of(cell) for cell in cells[:_SAMPLE] if not is_missing(cell)]
    if 2 * sum(map(math.isfinite, sample)) <= len(sample):
        return False
    return any(map(_is_no_time_of_day, cells))


def _is_no_time_of_day(cell: Any) -> bool:
    if isinstance(cell, datetime.timedelta):
        return True
    hours = hours_of(cell)
    return math.isfinite(hours) and (not 0 <= hours < 24 or "day" in cell_text(cell))
