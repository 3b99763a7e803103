"""Numbers as people write them, and which mark they use for decimals."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple

MISSING_WORDS = frozenset(
    {
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "null",
        "none",
        "?",
        ".",
        ":",
        "-",
        "--",
        "–",
        "—",
    }
)
"""Blank among numbers. In a column of text they are words like any other."""

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|kr\.?|zł|Kč)"
_WRITTEN_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)\s*(?:{_CURRENCY}\s*)?(?P<inner>[-+]?)(?P<digits>[\d.,](?:[\d.,'’\s]*[\d.,])?)"
    rf"(?:[eE](?P<exponent>[-+]?\d{{1,4}}))?\s*(?P<percent>%)?(?:{_CURRENCY})?(?P<trailing>-?)"
)
_TO_ASCII = str.maketrans("\u2212\u2013\u2010\u2011\uff0d\uff0e\uff0c", "-----.,")
_MARKED = re.compile(r"[<>≤≥]=?\s*(?P<limit>.+)|(?P<flagged>.+?)(?: [bcdefnpruz]{1,3}|\*+)")
_MONTH = r"[^\W\d_]{3,10}\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|{_MONTH})\3(\d\d|\d{{4}})"
    rf"|\d\d?\.? (de )?{_MONTH} (de )?\d{{4}}|{_MONTH} \d\d?, \d{{4}})"
    r"((,? |T)\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"
)


def _digits(decimal: str, group: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:(?:[{group}'’\s]\d{{3}})+|(?:[{group}]\d\d)+[{group}]\d{{3}})"
    return re.compile(rf"(?:{groups}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+")


_CONVENTIONS = {".": _digits(".", ","), ",": _digits(",", ".")}


class Reading(NamedTuple):
    """A cell's value if decimals follow a point, and if they follow a comma; NaN for neither."""

    point: float
    comma: float

    @property
    def is_number(self) -> bool:
        return not (math.isnan(self.point) and math.isnan(self.comma))


NOT_A_NUMBER = Reading(math.nan, math.nan)


def read_number(cell: Any) -> Reading:
    if not isinstance(cell, str):
        native = isinstance(cell, float | Real | Decimal) and not isinstance(cell, bool)
        value = float(cell) if native else math.nan
        return Reading(value, value) if math.isfinite(value) else NOT_A_NUMBER
    return _read_text(cell)


@lru_cache(maxsize=4096)  # the first rows are looked at once for each guess
def _read_text(cell: str) -> Reading:
    text = cell.strip().translate(_TO_ASCII)
    if text.startswith(("'-", "'+")):  # as programs guard a sign from a spreadsheet
        text = text[1:]
    if bracketed := text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = text[1:-1].strip()
    if not (match := _WRITTEN_NUMBER.fullmatch(text)):
        return NOT_A_NUMBER
    signs = match["sign"] + match["inner"] + match["trailing"] + "-" * bracketed
    if len(signs) > 1:
        return NOT_A_NUMBER
    exponent = int(match["exponent"] or 0) - 2 * bool(match["percent"])

    def under(mark: str) -> float:
        if not _CONVENTIONS[mark].fullmatch(match["digits"]):
            return math.nan
        digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
        value = float(f"{signs}{digits}e{exponent}")
        return value if math.isfinite(value) else math.nan

    return Reading(under("."), under(","))


def is_number(cell: Any) -> bool:
    return read_number(cell).is_number


def unmarked(text: str) -> str:
    """The number in a cell with a limit or a flag, such as ``<0.5`` or ``3.18 p``; else nothing."""
    match = _MARKED.fullmatch(text.strip())
    bare = (match["limit"] or match["flagged"]) if match else ""
    return bare if is_number(bare) or bare == ":" else ""


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip().casefold() in MISSING_WORDS


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def cell_text(cell: Any) -> str:
    """What a spreadsheet shows for a cell: 7 rather than 7.0."""
    if isinstance(cell, datetime.datetime) and not cell.tzinfo:
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        return clock_text(cell.total_seconds())
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()


def clock_text(seconds: float) -> str:
    """``25:10:00``: the hours go on past a day."""
    minutes, microseconds = divmod(round(abs(seconds) * 10**6), 60 * 10**6)
    rest = f"{microseconds / 10**6:09.6f}".rstrip("0").rstrip(".")
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest}"


def continued(texts: Iterable[str]) -> list[str]:
    """Each empty cell takes the text of the one before it."""
    return [*accumulate(texts, lambda last, text: text or last, initial="")][1:]
