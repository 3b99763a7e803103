"""Columns that name rows or subjects, and so measure nothing."""

from __future__ import annotations

import re

import numpy as np

from evframe.belief._sets import Array
from evframe.tables._table import Column

COUNTER, IDENTIFIERS, REPEATING = "a row counter", "identifiers", "identifiers that repeat"

_SUBJECT = (
    "respondent|participant|subject|patient|customer|client|employee|student|member|record|case"
    "|account|invoice|order|ticket|serial|phone"
)
_SUBJECTS_NAME = re.compile(
    rf"(?i:(.*[ _.-])?id|({_SUBJECT})[ _.-]?(id|n[or]\.?|num|number|key|code|#)?)|.*[a-z]I[Dd]"
)
_ROWS_NAME = re.compile(r"(?i:row(name|names| ?number)?|index|idx|n[or°]\.?|#|unnamed: 0|\.\.\.1)")
_MEASURES_NAME = re.compile(
    r"(?i:(.*[\W_])?(year|month|week|day|date|time|rank|position|age|income|salary|price|amount"
    r"|score|size|count|population)s?([\W_].*)?|x\d*|y)"
)
_LONG = 10**15
"""Nothing is measured to sixteen digits, and a float cannot hold many more."""
_HEAD = 1000
_LEAST_ROWS = 30
_LEAST_TIES = 10
_FEW_SUBJECTS, _MANY_SUBJECTS = 12, 50


def is_id_name(name: str) -> bool:
    return bool(_SUBJECTS_NAME.fullmatch(name) or _ROWS_NAME.fullmatch(name))


def identifier_remark(column: Column, *, first: bool, unnamed: bool) -> str:
    """Which kind of identifier the column holds, if any."""
    if (numbers := column.numbers) is None:
        return REPEATING if column.kind == "text" and _names_subjects(column) else ""
    head = numbers[:_HEAD]
    if (head[~np.isnan(head)] % 1).any():
        return ""
    named = is_id_name(column.name) or (first and unnamed)
    counts = numbers[0] in (0, 1) and np.array_equal(numbers, numbers[0] + np.arange(len(numbers)))
    if counts and (named or (first and len(numbers) >= 10)):
        return COUNTER
    spelt = column.source[:_HEAD] if isinstance(column.source, np.ndarray) else ()
    padded = any(re.fullmatch(r"0\d+", text) for text in spelt)
    if (named or padded) and len(np.unique(head)) > len(head) / 2:
        return IDENTIFIERS
    if _is_long(column) or (first and _is_serial(column, leads=True)):
        return IDENTIFIERS
    return REPEATING if _names_subjects(column) else ""


def looks_serial(column: Column) -> bool:
    """For a job, which also leaves out a serial number that is neither first nor named as one."""
    return _is_serial(column, leads=False)


def _is_serial(column: Column, leads: bool) -> bool:
    """Whole numbers that never repeat, where a measurement would, or that only rise."""
    numbers = column.numbers
    if numbers is None or len(numbers) < _LEAST_ROWS or _MEASURES_NAME.fullmatch(column.name):
        return False
    head = numbers[:_HEAD]
    if not ((head >= 0) & (head < _LONG) & (head % 1 == 0)).all() or _repeats(head):
        return False
    if not (numbers % 1 == 0).all() or _repeats(numbers):
        return False
    steps, span = np.diff(numbers), np.ptp(numbers)
    if np.ptp(steps) == 0:  # doses or wavelengths are spaced evenly too
        return bool(abs(steps[0]) == 1)
    rises, ties_by_chance = (steps > 0).all(), len(numbers) ** 2 / (2 * span)
    if ties_by_chance < _LEAST_TIES:
        return bool(leads and rises)
    return bool(leads or rises or numbers.min() > span)  # ranks never repeat either


def _is_long(column: Column) -> bool:
    head = np.asarray(column.numbers)[:_HEAD]
    if not (long := np.flatnonzero(head >= _LONG)).size or column.source is None:
        return False
    n_in_digits = sum(text.isdigit() for text in column.text[long])
    return bool(2 * n_in_digits > np.count_nonzero(~np.isnan(head)))


def _names_subjects(column: Column) -> bool:
    """Such as a patient's number on each visit. A few stores or plans are categories instead."""
    if not _SUBJECTS_NAME.fullmatch(column.name):
        return False
    if column.numbers is not None:
        n_rows, n_subjects = len(column.numbers), len(np.unique(column.numbers))
    elif re.search(r"\d", column.text[0]):
        n_rows, n_subjects = len(column.text), len(set(column.text))
    else:
        return False
    return bool(np.clip(n_rows / 20, _FEW_SUBJECTS, _MANY_SUBJECTS) < n_subjects < n_rows)


def _repeats(numbers: Array) -> bool:
    return len(np.unique(numbers)) < len(numbers)
