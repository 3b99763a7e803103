"""A sheet's answers, in any layout, as entries: who wrote which text about which case."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from evframe._errors import InputError, TooLargeError, counted
from evframe.belief._frame import _escape
from evframe.belief._sets import Array
from evframe.prepare._features import Feature, distinct_cells
from evframe.tables._numbers import cell_text
from evframe.tables._table import Table, loose_name
from evframe.tasks.fuse import _column_names as called
from evframe.tasks.fuse._column_names import confidence_columns, named
from evframe.tasks.fuse._panel_columns import as_counts
from evframe.tasks.fuse._sheet_layout import SHARE_COLUMN, Layout

Shares: TypeAlias = tuple[tuple[str, float], ...]
"""Texts of sets, with their masses."""

_MOST_COUNTED = 20_000_000
_PERCENT = 100
_LEAST_PERCENT = 10
_COUNT_COLUMN = re.compile(r"(?i:(?:n|count|votes)[_ .])?(.+?)(?i:[_ .](?:count|votes))?")
_SKIPPED = {"(annotations )?was cancelled": "true", "(responses )?status": "discarded|skipped"}
_SKIPPED_IN_PRODIGY = {"answer": "ignore"}


class Entries(NamedTuple):
    row: Array
    source: Array
    which: Array
    """Each one's position in ``contents``."""
    contents: Sequence[str | Shares]
    source_names: Sequence[str]
    confidence: Array | None = None
    """From a column of its own. NaN is none."""


def entries_of(layout: Layout, cases: Array) -> Entries:
    """``cases`` has each row's. A model's sources keep the names by which it knows them."""
    if layout.spec.layout == "counts":
        return _counted(layout.table, layout.spec.features or ())
    entries = _long(layout, cases) if layout.is_long else _wide(layout)
    known = {loose_name(name): name for name in layout.known_sources or ()}
    taken = set(entries.source_names)
    respelt = (known.get(loose_name(name), name) for name in entries.source_names)
    pairs = zip(entries.source_names, respelt, strict=True)
    return entries._replace(source_names=[own if new in taken else new for own, new in pairs])


def continued_cells(table: Table, name: str, blanks_repeat: bool) -> tuple[Array, Array]:
    """Each row's position among the column's values, and those. A blank may repeat the last."""
    import pandas as pd

    which, names = distinct_cells(table[name])
    blank = (names == "")[which]
    if blank[0] or (blank.any() and not blanks_repeat):
        row = table.file_rows[blank.argmax()]
        raise InputError(f"Row {row} of {table.name} has no value in column {name!r}.")
    above = np.maximum.accumulate(np.where(blank, 0, np.arange(len(which))))
    which, used = pd.factorize(which[above])
    return which, names[used]


def _wide(layout: Layout) -> Entries:
    table, names = layout.table, layout.spec.features or ()
    which, texts = _texts(table, names)
    rows, source = np.tile(np.arange(len(table)), len(names)), np.arange(len(names))
    paired, confidence = confidence_columns(table.names), None
    if paired.keys() & set(names):
        confidence = np.concatenate([_confidence(table, paired.get(name)) for name in names])
    return Entries(rows, source.repeat(len(table)), which, texts, names, confidence)


def _long(layout: Layout, cases: Array) -> Entries:
    table, spec = layout.table, layout.spec
    assert spec.source
    rows, columns = np.flatnonzero(~_is_skipped(table)), spec.features or ()
    if spec.answer and (unsigned := _is_blank(table, spec.source)).any():
        rows = rows[~(unsigned & _is_blank(table, spec.answer))[rows]]  # nobody has answered yet
    if not len(rows):
        raise InputError(f"{table.name} holds no answers.")
    if len(rows) < len(table):
        layout.notes.append(f"Left out: {counted(len(table) - len(rows), 'row')} with no answer.")
        table = table._take(rows, table.names)
    if (status := named(table.names, "assignment status")) and (
        n_rejected := sum(text.casefold() == "rejected" for text in table[status].text)
    ):
        layout.notes.append(
            f"Answers that are marked as rejected ({n_rejected:,}) count like the others, by their "
            "sources' reliability. To leave them out, delete their rows."
        )
    source, names = continued_cells(table, spec.source, blanks_repeat=True)
    if spec.answer is None:
        return Entries(rows, source, *_probabilities(table, columns), names.tolist())
    if mass := named(columns, "mass"):
        voice = np.unique(cases[rows] * len(names) + source, return_inverse=True)[1]
        first, contents, trust = _masses(table, spec.answer, mass, voice, columns)
        which = np.arange(len(first))
        return Entries(rows[first], source[first], which, contents, names.tolist(), trust)
    levels = named(columns, f"reliability|{called.CONFIDENCE}")
    confidence = _confidence(table, levels) if levels else None
    return Entries(rows, source, *_texts(table, [spec.answer]), names.tolist(), confidence)


def _is_blank(table: Table, name: str) -> Array:
    which, texts = distinct_cells(table[name])
    return (texts == "")[which]


def _is_skipped(table: Table) -> Array:
    """Labelling tools keep a row for a case that its source passed over."""
    skipped = np.zeros(len(table), dtype=bool)
    is_prodigy = named(table.names, "input hash|task hash")
    for pattern, words in (_SKIPPED | (_SKIPPED_IN_PRODIGY if is_prodigy else {})).items():
        if name := named(table.names, pattern):
            which, texts = distinct_cells(table[name])
            skipped |= np.array([bool(re.fullmatch(words, t, re.IGNORECASE)) for t in texts])[which]
    return skipped


def _texts(table: Table, names: Sequence[str]) -> tuple[Array, list[str]]:
    """The cells of these columns, one after the other, as positions among their distinct texts."""
    places, parts = dict[str, int](), []
    for name in names:
        column = table[name]
        which, texts = distinct_cells(column)
        if column.numbers is not None and table.options.decimal == ",":
            numbers = column.numbers[np.unique(which, return_index=True)[1]].tolist()
            texts = [cell_text(x) or text for x, text in zip(numbers, texts, strict=True)]  # type: ignore[assignment]
        elif column.doubt:
            table.numbers([name])  # it says which option settles the doubt
        parts.append(np.array([places.setdefault(text, len(places)) for text in texts])[which])
    return np.concatenate(parts), [*places]


def _confidence(table: Table, name: str | None) -> Array:
    """As a share. Among percentages, 0.8 may be either, and becomes infinity, which is refused."""
    if name is None:
        return np.full(len(table), np.nan)
    levels = table.numbers([name])[:, 0]
    given = levels[levels > 0]
    if 2 * np.count_nonzero(given > 1) <= len(given) or given.max() <= _LEAST_PERCENT:
        return levels
    return np.where((levels > 0) & (levels < 1), np.inf, levels / _PERCENT)


def _probabilities(table: Table, columns: Sequence[str]) -> tuple[Array, list[Shares]]:
    matches = (SHARE_COLUMN.fullmatch(name) for name in columns)
    sets = [m["a"] or m["b"] if m else name for m, name in zip(matches, columns, strict=True)]
    shares = np.nan_to_num(table.numbers(columns))
    shares /= _PERCENT if np.median(shares.sum(axis=1)) > _PERCENT / 2 else 1
    distinct, which = np.unique(shares, axis=0, return_inverse=True)
    return which.ravel(), [tuple(zip(sets, row, strict=True)) for row in distinct.tolist()]


def _masses(
    table: Table, answer: str, mass: str, voice: Array, columns: Sequence[str]
) -> tuple[Array, list[Shares], Array]:
    """The rows of one source on one case are one answer, as ``evframe combine`` reads them."""
    first, trust = np.unique(voice, return_index=True)[1], np.ones(voice.max() + 1)
    if reliability := named(columns, "reliability"):
        np.fmin.at(trust, voice, Feature.of_numbers(table, reliability).values)
    contents: list[Shares] = [()] * len(first)
    for k, text, share in zip(voice, table[answer].text, table.numbers([mass])[:, 0], strict=True):
        contents[k] += ((text, share),)
    return first, contents, trust


def _counted(table: Table, columns: Sequence[str]) -> Entries:
    """An entry for each answer that was counted. Its source is only a seat at the table."""
    if len(columns) < 2 or (counts := as_counts(table, columns)) is None:
        table.numbers(columns)  # it names any cell that is no number
        raise InputError("A table of counts has two or more columns of whole numbers from 0.")
    if counts.sum() > _MOST_COUNTED:
        raise TooLargeError(f"{table.name} counts more than {_MOST_COUNTED:,} answers.")
    cells = np.arange(counts.size).repeat(counts.ravel().astype(int))
    (row, which), totals = np.divmod(cells, len(columns)), counts.sum(axis=1).astype(int)
    # Each row starts at another seat, or else the first seat would always have the first label.
    seat = (np.arange(len(row)) - (np.cumsum(totals) - totals)[row] + row) % totals[row]
    labels = [_COUNT_COLUMN.fullmatch(name)[1] for name in columns]  # type: ignore[index]
    contents = [((_escape(label), 1.0),) for label in labels]
    return Entries(row, seat, which, contents, [f"seat {k + 1}" for k in range(totals.max())])
