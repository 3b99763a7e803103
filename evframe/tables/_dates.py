"""Dates as days since 1970, and what had to be guessed to read them."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from evframe._errors import listed
from evframe.belief._sets import Array
from evframe.tables._numbers import is_date

DAY_ZERO = np.datetime64("1970-01-01")
YEAR_FIRST, DAY_FIRST, MONTH_FIRST = "year first", "day first", "month first"
LAST_YEAR = 2075
"""A year of two digits is at most this, unless its column says otherwise."""

_LATEST_LIKELY_YEAR = 2049
_TWO_SMALL_NUMBERS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d")
_SHORT_YEAR = re.compile(r"^(\d\d?([-/.])\w+\2)(\d\d)(?!\d)")
_ZONE_NAME = re.compile(r"(?<=[\dMm])[ \[(]+(?![AaPp]\.?[Mm]\b|UTC|GMT|Z$)[A-Za-z][^\d]*$")
# English, then German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan january januar jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)


def date_format(texts: Iterable[str], usual: str = YEAR_FIRST) -> str | None:
    """Which part comes first. If the dates leave it open, the ``usual`` one, or else ``None``."""
    matches = [match for text in texts if (match := _TWO_SMALL_NUMBERS.match(text))]
    if not matches:
        return YEAR_FIRST
    pairs = [(int(match[1]), int(match[3])) for match in matches]
    day_first = any(second <= 12 < first for first, second in pairs)
    month_first = any(first <= 12 < second for first, second in pairs)
    if day_first != month_first:
        return DAY_FIRST if day_first else MONTH_FIRST
    if usual != YEAR_FIRST:
        return usual
    dotted = not day_first and any(match[2] == "." for match in matches)
    return DAY_FIRST if dotted else None


def last_year(texts: Iterable[str]) -> int:
    """The end of the century that keeps years of two digits together, and out of the far future."""
    years = sorted({int(match[3]) for text in texts if (match := _SHORT_YEAR.match(text))})
    if not years:
        return LAST_YEAR
    gaps = np.diff(years, append=years[0] + 100)
    widest = int(gaps.argmax())
    latest = _full_year(years[widest], _LATEST_LIKELY_YEAR)
    earliest = latest + gaps[widest] - 100
    return LAST_YEAR if earliest > LAST_YEAR - 100 else latest + int(gaps[widest]) // 2


@dataclass(frozen=True)
class DateStyle:
    """What a column's dates leave unsaid."""

    order: str
    last_year: int = LAST_YEAR

    def days(self, texts: Sequence[str]) -> Array:
        """NaN for a text that is no date. A time alone is a fraction of a day."""
        import pandas as pd

        cells = pd.Series(texts, dtype=object)
        dates = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
        seconds = (dates.dt.as_unit("us") - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
        days, words = seconds.to_numpy(copy=True) / 86_400, _month_words()
        others = np.flatnonzero(np.isnan(days))
        days[others] = [self._day(texts[k], words) for k in others.tolist()]
        return days

    def guesses(self, texts: Sequence[str], days: Array) -> Iterator[str]:
        """What was guessed, and what could not be read, each as a clause."""
        unread = np.isnan(days)
        if unread.any():
            names = listed((repr(texts[k]) for k in np.flatnonzero(unread).tolist()), 3)
            yield f"what is no date counts as a blank: {names}"
        read = [texts[k] for k in np.flatnonzero(~unread)[:10_000].tolist()]
        if short := next(filter(_SHORT_YEAR.match, read), None):
            span = f"{self.last_year - 99} to {self.last_year}"
            yield f"years of two digits, as in {short!r}, are taken to lie from {span}"
        if zoned := next((text for text in read if _without_zone(text) != text), None):
            yield f"the zone's name in times such as {zoned!r} is not used"

    def _day(self, text: str, words: Any) -> float:
        from dateutil.parser import parse

        if not (is_date(text) or re.search(r"\d{4}", text)):  # it would read 5 as a day
            return np.nan
        spelt = _SHORT_YEAR.sub(
            lambda match: f"{match[1]}{_full_year(int(match[3]), self.last_year)}",
            _without_zone(text),
        )
        day_first = self.order == DAY_FIRST and _TWO_SMALL_NUMBERS.match(text) is not None
        zero = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
        with suppress(ValueError, OverflowError):
            moment = parse(spelt, words, dayfirst=day_first, default=zero)
            return (moment - zero).total_seconds() / 86_400
        return np.nan


def _full_year(two_digits: int, last: int) -> int:
    return last - (last - two_digits) % 100


def _without_zone(text: str) -> str:
    """A name such as CST stands for several zones, so the time stays as the clock showed it."""
    return _ZONE_NAME.sub("", text) if ":" in text else text


def _month_words() -> Any:
    from dateutil.parser import parserinfo

    class Words(parserinfo):
        MONTHS = tuple(tuple(names.split()) for names in _MONTHS)
        JUMP = (*parserinfo.JUMP, "de")

    return Words()
