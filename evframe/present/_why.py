"""Why a row is not certain, and what would help."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evframe._errors import counted
from evframe.belief._sets import Array
from evframe.doubt._ignorance import scarcity
from evframe.prepare._features import Feature
from evframe.tasks._task import Task

CLOSE_CALL, LITTLE_EVIDENCE, BLANKS, UNLIKE = REASONS = (
    "close call",
    "little evidence",
    "blanks",
    "unlike the rest",
)
_MUCH_LOST = 0.15
"""The share of what matters that a row must lack, for its blanks to be the cause."""
_WIDE_RADIUS = 0.27  # at which a toss-up's range is half of all the chances


class Why(NamedTuple):
    """For each row; both are empty if it is not in doubt."""

    cause: Array
    would_help: Array


def why(in_doubt: Array, is_outlier: Array, is_ignorant: Array, to_fill: Array, task: Task) -> Why:
    """The first cause that applies. ``to_fill`` names a column, or is empty."""
    lacks = to_fill != ""
    codes = np.select([is_outlier, ~in_doubt, lacks, is_ignorant], [1, 0, 2, 3], 4)
    causes = np.array(["", UNLIKE, BLANKS, LITTLE_EVIDENCE, CLOSE_CALL], dtype=object)
    remedies = ["", "check its values", "fill in ", task.more_evidence, "nothing"]
    would_help = np.array(remedies, dtype=object)[codes]
    would_help[codes == 2] += to_fill[codes == 2]
    return Why(causes[codes], would_help)


def is_mostly_ignorance(bel: Array, pl: Array) -> Array:
    """Whether the range is wider than the doubt that would stay at its best end.

    That doubt is twice the chance of the rarer outcome, so it is 1 for a known toss-up.
    """
    return np.asarray(pl - bel > 2 * np.minimum(bel, 1 - pl))


def has_few_like_it(n_trials: float, outlier_score: Array) -> Array:
    """For answers whose beliefs do not tell."""
    return np.asarray(scarcity(n_trials, outlier_score) > _WIDE_RADIUS)


def blank_to_fill(
    columns: Sequence[Feature], importance: Mapping[str, float], n_rows: int
) -> Array:
    """For each row that lacks much of what matters, its weightiest blank column."""
    lost, names = np.zeros(n_rows), np.full(n_rows, "", dtype=object)
    shares = [importance.get(feature.name, 1 / len(columns)) for feature in columns]
    for k in np.argsort(shares, kind="stable").tolist():
        blank = columns[k].blank
        lost[blank] += shares[k]
        names[blank] = columns[k].name
    names[lost < _MUCH_LOST] = ""
    return names


def in_words(causes: Array, removable: float | None) -> Iterator[str]:
    """The causes of the doubt that is not an outlier's, and the share that data could remove."""
    counts = {cause: int((causes == cause).sum()) for cause in REASONS[:3]}
    if not any(counts.values()):
        return
    parts = {
        CLOSE_CALL: counted(counts[CLOSE_CALL], CLOSE_CALL),
        LITTLE_EVIDENCE: f"{counts[LITTLE_EVIDENCE]:,} with {LITTLE_EVIDENCE}",
        BLANKS: f"{counts[BLANKS]:,} with {BLANKS} that matter",
    }
    listing = "; ".join(text for cause, text in parts.items() if counts[cause])
    gain = "" if removable is None else f" More data could remove at most {removable:.0%} of it."
    yield f"The doubt: {listing}.{gain}"


def of_row(cause: str, would_help: str, is_amount: bool) -> Iterator[str]:
    """An outlier has a sentence of its own."""
    if cause == CLOSE_CALL and is_amount:
        yield "Rows like it vary that much: more data of this kind would not settle it."
    elif cause == CLOSE_CALL:
        yield "It is a close call: more data of this kind would not settle it."
    elif cause == LITTLE_EVIDENCE:
        yield f"There is little evidence: {would_help} would help."
    elif cause == BLANKS:
        yield f"It has blanks that matter: {would_help}."
