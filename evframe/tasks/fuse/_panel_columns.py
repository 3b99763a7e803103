"""Which columns hold answers to the same question, and what their pattern says of the layout."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.prepare._features import distinct_cells
from evframe.tables._table import Column, Table
from evframe.tasks.fuse._answer_cells import from_json, is_blank, read_amount, read_answer
from evframe.tasks.fuse._coefficients import alpha, as_labels, as_ranks
from evframe.tasks.fuse._kinds import MOST_GRADES
from evframe.tasks.fuse._votes import Votes

_MOST_LABELS = 200
_SAMPLE, _SAMPLE_COLUMNS = 1000, 200
_MOSTLY = 0.8
_WIDER = 6
"""A column of numbers that spreads so much more or less than the others measures something else."""
_LEAST_COUNTED, _LEAST_ZEROS, _MANY_ZEROS = 5, 0.1, 0.45
_CLEAR = 4
"""Standard errors."""


class Cells(NamedTuple):
    """A sample of what a column holds."""

    labels: set[str]
    amounts: Array | None
    has_blanks: bool

    @classmethod
    def of(cls, column: Column, decimal: str | None) -> Cells:
        texts = distinct_cells(column)[1][:_SAMPLE]
        filled, labels = [text for text in texts if not is_blank(text)], set[str]()
        for text in filled:
            with suppress(InputError):  # it is named when the answers are read
                said = read_answer(from_json(text)[0])
                labels |= {label.casefold() for members, _ in said for label in members}
        amounts = [each.value for text in filled if (each := read_amount(text, decimal))]
        are_amounts = amounts and len(amounts) >= _MOSTLY * len(filled)
        return cls(labels, np.array(amounts) if are_amounts else None, len(filled) < len(texts))


class Panel:
    """Some columns of a table, as if each were a source."""

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self.cells = {name: Cells.of(table[name], table.options.decimal) for name in names}
        filled = [cells for cells in self.cells.values() if cells.labels]
        self._users = Counter(label for cells in filled for label in cells.labels)
        self._n_filled, self._n_agreeing = len(filled), sum(map(self._meets_another, filled))
        self._of_rules = 2 * sum(map(_is_rule, filled)) > len(filled)
        amounts = [cells.amounts for cells in filled if cells.amounts is not None]
        varied = sum(len(each) > min(MOST_GRADES, len(table) / 2) for each in amounts)
        self._of_amounts = len(amounts) > 1 and 2 * varied >= len(filled)
        if self._of_amounts:
            self._low, self._high = np.median([*map(_usual_range, amounts)], axis=0)

    def fits(self, name: str) -> bool:
        """Whether its values are clearly answers of the others' kind."""
        cells = self.cells[name]
        if self._of_amounts and cells.amounts is not None:
            (low, high), width = _usual_range(cells.amounts), self._high - self._low
            reach = max(width, abs(self._high) / 2)
            is_near = low <= self._high + reach and high >= self._low - reach
            return bool(is_near and high - low <= _WIDER * reach)
        shared = sum(self._users[label] > 1 for label in cells.labels)
        return 0 < len(cells.labels) <= 2 * shared or (self._of_rules and _is_rule(cells))

    def shares_nothing(self) -> bool:
        """Two sources may differ on a few cases, but not on so many."""
        is_varied = any(len(cells.labels) > MOST_GRADES for cells in self.cells.values())
        return is_varied and self._n_filled > 1 and not (self._n_agreeing or self._of_amounts)

    def strangers(self) -> dict[str, str]:
        """Why each column that is no source is not. Where none agree, any may be one."""
        found, others_agree = {}, self._of_amounts or sum(map(self.fits, self.cells)) > 1
        for name, cells in self.cells.items():
            is_endless = len(cells.labels) > _MOST_LABELS and cells.amounts is None
            if not cells.labels:
                found[name] = "empty"
            elif not self.fits(name) and (is_endless or (others_agree and self._n_filled > 2)):
                found[name] = "its values are not the other sources' answers"
        return found

    def _meets_another(self, cells: Cells) -> bool:
        return any(self._users[label] > 1 for label in cells.labels)


def agreement_both_ways(table: Table, names: Sequence[str]) -> tuple[float, float]:
    """Krippendorff's alpha, were the rows the cases; and were the columns."""
    import pandas as pd

    columns = [table[name] for name in names[:_SAMPLE_COLUMNS]]
    texts = np.array([[c.cell(row) for c in columns] for row in range(min(len(table), _SAMPLE))])
    row, column = np.nonzero(texts != "")
    values, as_points = pd.factorize(texts[row, column])[0], as_labels
    if all(c.numbers is not None for c in columns) and values.max(initial=0) > MOST_GRADES:
        numbers = np.column_stack([np.asarray(c.numbers)[: len(texts)] for c in columns])
        values, as_points = np.nan_to_num(numbers[row, column]), as_ranks
    both = (Votes(a, b, values).compared() for a, b in ((row, column), (column, row)))
    by_rows, by_columns = (
        alpha(votes.case, as_points(votes.value)).value if votes.n_cases > 1 else np.nan
        for votes in both
    )
    return by_rows, by_columns


def as_counts(table: Table, names: Sequence[str]) -> Array | None:
    """These columns, if they hold nothing but whole numbers from 0 and blanks."""
    if any(table[name].numbers is None or len(table[name].bad) for name in names):
        return None
    counts = np.nan_to_num(np.column_stack([np.asarray(table[name].numbers) for name in names]))
    return None if (counts < 0).any() or (counts % 1).any() else counts


def look_like_counts(counts: Array) -> tuple[bool, bool]:
    """Whether they surely are, and whether they may be.

    Sources rise and fall together. Counts do the opposite, so their totals vary little.
    """
    totals, zeros = counts.sum(axis=1), np.mean(counts == 0)
    if len(counts) < _LEAST_COUNTED or counts.max() < 2 or not totals.all():
        return False, False
    if not (variance := counts.var(axis=0).sum()) or zeros < _LEAST_ZEROS / 2:
        return False, False
    is_ranking = not np.ptp(np.sort(counts, axis=1), axis=0).any()
    ratio, luck = totals.var() / variance, _CLEAR * np.sqrt(2 / len(counts))
    are_even = np.mean(totals == np.median(totals)) >= _MOSTLY and ratio < 1 / 2
    may_be = (ratio < np.exp(-luck) and zeros >= _LEAST_ZEROS) or (
        ratio < 1 and zeros >= _MANY_ZEROS
    )
    return bool(are_even and not is_ranking), bool(may_be or are_even)


def _is_rule(cells: Cells) -> bool:
    return len(cells.labels) == 1 and cells.has_blanks


def _usual_range(amounts: Array) -> Array:
    return np.quantile(amounts, [0.1, 0.9])
