"""Dates as days."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array

DAY_ZERO = np.datetime64("1970-01-01")
YEAR_FIRST, DAY_FIRST, MONTH_FIRST = "year first", "day first", "month first"

_TWO_SMALL_NUMBERS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d")


def date_format(texts: Iterable[str]) -> str | None:
    """Which part comes first. ``None`` if no date settles whether 01/02 is in January."""
    matches = [match for text in texts if (match := _TWO_SMALL_NUMBERS.match(text))]
    if not matches:
        return YEAR_FIRST
    if any(int(match[1]) > 12 or match[2] == "." for match in matches):
        return DAY_FIRST
    return MONTH_FIRST if any(int(match[3]) > 12 for match in matches) else None


def days_of(column: str, texts: Sequence[str], order: str) -> Array:
    """Days since 1970. A time alone is a fraction of a day."""
    import pandas as pd

    def parsed(cells: Any, **how: Any) -> Array:
        dates = pd.to_datetime(cells, errors="coerce", utc=True, **how)
        return ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(copy=True)

    cells = pd.Series(texts, dtype=object).str.replace(r"^(?=\d\d?:)", "1970-01-01 ", regex=True)
    days = parsed(cells, format="ISO8601")
    if (others := np.isnan(days)).any():
        days[others] = parsed(cells[others], format="mixed", dayfirst=order == DAY_FIRST)
    if (unread := np.isnan(days)).any():
        raise InputError(
            f"Column {column!r} holds dates, but {texts[int(unread.argmax())]!r} is none."
        )
    return days
