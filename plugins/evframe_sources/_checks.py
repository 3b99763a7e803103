"""Checks of what both estimators are given."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe import InputError
from evframe.learning import Amounts, Answers
from evframe_sources._panel import Array


def check_answers(answers: Any, kind: type = Answers) -> None:
    if not isinstance(answers, Answers | Amounts) or not isinstance(answers, kind):
        raise InputError(
            f"Give an evframe.learning.{kind.__name__}, not a {type(answers).__name__}."
        )
    limits = {
        "case": answers.n_cases,
        "source": len(answers.source_names),
        "which": len(answers.said),
    }
    for name, limit in limits.items():
        column = np.asarray(getattr(answers, name))
        if column.shape != (len(answers),) or ((column < 0) | (column >= limit)).any():
            raise InputError(
                f"answers.{name} must have a position from 0 to {limit - 1} for each answer."
            )


def check_amounts(y: Any, answers: Amounts) -> Array:
    """Each case's true amount, or NaN."""
    if y is None:
        return np.full(answers.n_cases, np.nan)
    known = np.asarray(y)
    if known.shape != (answers.n_cases,) or known.dtype.kind not in "iuf" or np.isinf(known).any():
        raise InputError(
            f"y must have a finite number, or NaN, for each of the {answers.n_cases:,} cases."
        )
    return known.astype(float)


def check_truths(y: Any, answers: Answers) -> Array:
    """Each case's true position in the frame, or -1."""
    if y is None:
        return np.full(answers.n_cases, -1)
    known, c = np.asarray(y), len(answers.frame)
    if known.shape != (answers.n_cases,):
        raise InputError(
            f"y must have one entry for each of the {answers.n_cases:,} cases, not the shape "
            f"{known.shape}."
        )
    if len(odd := np.flatnonzero(~np.isin(known, np.arange(-1, c)))):
        raise InputError(
            f"y must hold positions in the frame, from 0 to {c - 1}, or -1 for an unknown truth, "
            f"but y[{odd[0]}] is {known.tolist()[odd[0]]!r}."
        )
    return known.astype(np.intp)
