"""A column's cells before it is understood: their text, and their value under each decimal mark."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.tables._durations import are_durations, hours_of
from evframe.tables._numbers import cell_text, is_missing, is_number, read_number, unmarked
from evframe.tables._set_notation import normal_form, spelling_key
from evframe.tables._table import ReadOptions


class Cells(NamedTuple):
    """Floats that need no parsing, or any objects."""

    values: Array
    fetch_text: Callable[[], Array] | None = None
    nominal: bool = False
    """The file says that these are names, even if they look like numbers."""
    which: Array | None = None
    """If given, ``values`` are the distinct cells, and this is each row's position among them."""
    order: tuple[str, ...] = ()
    remark: str = ""
    """Why the file's own account of the column makes it no feature."""
    is_index: bool = False


@dataclass(frozen=True)
class Draft:
    position: int
    header: str
    cells: Cells
    text: Array | None
    point: Array
    comma: Array
    blank: Array
    matched: frozenset[str] = frozenset()
    """The missing words that it held."""
    guess: str = ""
    """How cells that are not plain numbers were read as numbers, as a clause."""

    @classmethod
    def of(cls, position: int, header: str, cells: Cells, options: ReadOptions) -> Draft:
        values, words = cells.values, [word.strip() for word in options.missing_words]
        if values.dtype.kind == "f":
            if not words and not np.isinf(values).any():
                return cls(position, header, cells, None, values, values, np.isnan(values))
            values = cells.fetch_text() if cells.fetch_text else values
        distinct, which = _distinct(values) if cells.which is None else (list(values), cells.which)
        hits = [_missing_word(cell, words) for cell in distinct] if words else [""] * len(distinct)
        distinct = ["" if hit else cell for cell, hit in zip(distinct, hits, strict=True)]
        texts = [*map(cell_text, distinct)]
        if options.merge_case:
            texts = _in_commonest_case(texts, np.bincount(which, minlength=len(texts)))
        blank = np.array([*map(is_missing, distinct)], bool)
        guess = ""
        if not cells.nominal and are_durations(distinct):
            example = texts[int(blank.argmin())]
            guess = f"durations such as {example!r} are read as hours"
            distinct = [*map(hours_of, distinct)]
        elif not cells.nominal and (bare := _without_marks(distinct)):
            guess = f"cells such as {texts[next(iter(bare))]!r} are read as their bare number"
            distinct = [bare.get(k, cell) for k, cell in enumerate(distinct)]
            blank = np.array([*map(is_missing, distinct)], bool)
        point, comma = np.array([*map(read_number, distinct)], float).reshape(-1, 2).T
        text, matched = np.array(texts, dtype=object)[which], frozenset(filter(None, hits))
        return cls(
            position, header, cells, text, point[which], comma[which], blank[which], matched, guess
        )

    @cached_property
    def empty(self) -> Array:
        return self.blank if self.text is None else self.text == ""

    @cached_property
    def numeric(self) -> bool:
        numbers = np.count_nonzero(~(np.isnan(self.point) & np.isnan(self.comma)))
        return not self.cells.nominal and bool(2 * numbers >= np.count_nonzero(~self.blank) > 0)

    def has_number(self, row: int) -> bool:
        return not (np.isnan(self.point[row]) and np.isnan(self.comma[row]))

    def votes(self) -> Array:
        """How many cells make sense only with a decimal point, and only with a decimal comma."""
        if self.text is None or not self.numeric:
            return np.zeros(2, dtype=int)
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        return np.array([np.count_nonzero(point & ~comma), np.count_nonzero(comma & ~point)])

    def take(self, rows: Array) -> Draft:
        fetch = self.cells.fetch_text
        return replace(
            self,
            cells=self.cells._replace(fetch_text=fetch and _Rows(fetch, rows)),
            text=None if self.text is None else self.text[rows],
            point=self.point[rows],
            comma=self.comma[rows],
            blank=self.blank[rows],
        )


@dataclass(frozen=True)
class _Rows:
    fetch: Callable[[], Array]
    rows: Array

    def __call__(self) -> Array:
        return self.fetch()[self.rows]


def _distinct(values: Array) -> tuple[list[Any], Array]:
    # Keyed by type too, since True equals 1.
    codes: dict[tuple[type, Any], int] = {}
    keys = ((type(cell), cell if cell == cell else "") for cell in values.tolist())
    which = np.fromiter((codes.setdefault(key, len(codes)) for key in keys), int, len(values))
    return [cell for _, cell in codes], which


def _missing_word(cell: Any, words: Sequence[str]) -> str:
    """The word that a cell spells, or equals as a number: 9999 is 9999.00 too."""
    text, (point, comma) = cell_text(cell), read_number(cell)
    for word in words:
        as_point, as_comma = read_number(word)
        one_way = np.isnan(point) or np.isnan(comma) or point == comma
        if text == word or (one_way and np.fmax(point, comma) in (as_point, as_comma)):
            return word
    return ""


def _in_commonest_case(texts: list[str], counts: Array) -> list[str]:
    spellings: Counter[str] = Counter()
    for text, count in zip(texts, counts.tolist(), strict=True):
        spellings[normal_form(text)] += count
    usual = {spelling_key(text): text for text, _ in reversed(spellings.most_common())}
    return [usual[spelling_key(text)] for text in texts]


def _without_marks(distinct: Sequence[Any]) -> dict[int, str]:
    """The bare numbers of the cells that have a mark, if all the other cells are plain numbers."""
    bare, n_plain = {}, 0
    for k, cell in enumerate(distinct):
        if is_number(cell):
            n_plain += 1
        elif isinstance(cell, str) and (number := unmarked(cell)):
            bare[k] = number
        elif not is_missing(cell):
            return {}
    return bare if n_plain > 1 else {}
