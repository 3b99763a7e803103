"""Whether the answers are labels, grades or amounts. Whole numbers may be any of the three."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._features import amount_text
from evframe.prepare._hints import _SCALES
from evframe.tables._numbers import cell_text, read_number
from evframe.tables._spelling import positions_among
from evframe.tasks.fuse._answer_cells import Amount
from evframe.tasks.fuse._coefficients import as_labels, closeness
from evframe.tasks.fuse._votes import Votes

MOST_GRADES = 12
"""More different numbers than this are amounts, or else codes."""
_LEAST_CLOSENESS = 0.15
_CLEAR, _CLEAR_IF_NAMED = 3.0, 1.5
"""Standard errors."""
_WEAKEST_LINK = 1.5
"""On a scale, every two neighbours are confused this much more than grades that lie apart.

They are also nearer, by ratio, to the usual two neighbours than to those.
"""
_FEW_CASES, _SELDOM_EQUAL = 30, 0.25
_SAMPLE = 5000
_MOST_STRAY = 0.05
_STEPS = np.outer(10.0 ** np.arange(9, -10, -1), [5, 2.5, 1]).ravel()
_ON_STEP, _VALUES_TO_SHOW_STEP = 0.99, 6
_MORE_SCALES = (
    ("absent", "none", "normal", "minimal", "slight", "mild", "moderate", "marked", "severe"),
    (
        "terrible",
        "very bad",
        "bad",
        "poor",
        "ok",
        "okay",
        "good",
        "very good",
        "great",
        "excellent",
    ),
    ("fail", "pass", "merit", "distinction"),
    (
        *("strongly disagree", "disagree", "somewhat disagree", "slightly disagree", "neutral"),
        *("neither agree nor disagree", "slightly agree", "somewhat agree", "agree"),
        "strongly agree",
    ),
    ("very negative", "negative", "neutral", "positive", "very positive"),
)
"""Words that have an order, which the answers must still bear out."""
_FIGURE = re.compile(r"-?\d+(?:\.\d+)?")
_LETTER = re.compile(r"([A-Za-z])([-+]?)")
_NUMERALS = ("0", "I", "II", "III", "IV", "V", "VI", "VII")
_BELOW = re.compile(r"(?i:<|≤|under|below|less|up to)")

AS_LABELS = Remedy("Take them as unordered labels", spec={"answers": "labels"})


def are_amounts(votes: Votes, said: Sequence[Amount], is_named: bool) -> bool:
    """``said`` are the distinct answers, and ``is_named`` if their column is called a mark."""
    values = np.array([each.value for each in said])
    if any(each.sigma or each.radius for each in said):
        return not _are_bands(said)
    if len(values := np.unique(values)) <= 2 and np.ptp(values) <= MOST_GRADES:
        return False
    votes = _sample(votes)
    is_short, is_fine = votes.n_cases < _FEW_CASES, (2 * values % 1).any()
    seldom_equal = _share_equal(votes) < _SELDOM_EQUAL
    if len(values) <= MOST_GRADES:
        return bool(is_short and seldom_equal and (is_fine or np.ptp(values) > MOST_GRADES))
    if seldom_equal and (is_short or is_fine or is_named):
        return True
    return _are_close(votes, is_named)


def amounts_note(values: Array) -> Message:
    span = f"from {amount_text(values.min())} to {amount_text(values.max())}"
    return Message(f"The answers are taken as amounts, {span}.", AS_LABELS)


def step_of(values: Array) -> float:
    """What the amounts are rounded to. A few round numbers may be so by chance."""
    values = np.unique(values)[:_SAMPLE]
    steps = _STEPS if len(values) >= _VALUES_TO_SHOW_STEP else _STEPS[_STEPS <= 1][::3]
    for step in steps[steps <= (np.abs(values).max() or 1)]:
        if np.mean(np.abs(values / step - np.round(values / step)) < 1e-6) >= _ON_STEP:
            return float(step)
    return 0.0


def declared_grades(order: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The user's order, spelt as the sheet spells it."""
    places = positions_among(labels, order)
    if len(set(order)) < len(order) or len(order) < 2:
        raise InputError(f"An order names two or more grades, each once, not {listed(order)}.")
    if lost := [repr(label) for label, place in zip(labels, places, strict=True) if place < 0]:
        raise InputError(f"The order lacks {listed(lost)}. It must name every answer.")
    if len(set(places)) < len(places):
        remedy = Remedy("Merge such spellings", options={"merge_case": True})
        raise InputError(Message("The sheet spells one grade in two ways.", remedy))
    spelt = dict(zip(places.tolist(), labels, strict=True))
    return [spelt.get(place, name) for place, name in enumerate(order)]


def natural_order(labels: Sequence[str]) -> list[str] | None:
    """Of numbers, letters, words of a known scale, or texts that each hold another figure."""
    words = [label.casefold() for label in labels]
    if scale := next((each for each in (*_SCALES, *_MORE_SCALES) if set(words) <= set(each)), None):
        keys: list[tuple[float, ...]] = [(scale.index(word),) for word in words]
    elif set(labels) <= set(_NUMERALS):
        keys = [(_NUMERALS.index(label),) for label in labels]
    elif all(letters := [_LETTER.fullmatch(label) for label in labels]):
        keys = [(ord(m[1].upper()), ("+", "", "-").index(m[2])) for m in letters if m]
    elif not np.isnan(numbers := [read_number(label).point for label in labels]).any():
        return _with_gaps_filled([labels[k] for k in np.argsort(numbers)])
    elif all(figures := [_FIGURE.search(label) for label in labels]):
        keys = [(float(m[0]), not _BELOW.match(m.string)) for m in figures if m]
    else:
        return None
    if len(set(keys)) < len(keys):
        return None
    return [label for _, label in sorted(zip(keys, labels, strict=True))]


def are_grades(votes: Votes, order: Sequence[str], is_named: bool) -> bool:
    """Whether these labels are a scale. The values of the ``votes`` are their places in it."""
    if len(order) < 3:
        return False
    if any({label.casefold() for label in order} <= set(scale) for scale in _SCALES):
        return True
    votes = _sample(votes)
    is_named = is_named or not all(read_number(x).is_number or len(x) == 1 for x in order)
    return _are_close(votes, is_named) and _are_linked(votes)


def stray_warnings(votes: Votes, labels: Sequence[str], is_named: bool) -> list[Message]:
    """Of a few answers without which these labels would be a scale, such as a remark or a slip."""
    words = [label for label in labels if not read_number(label).is_number]
    if not 0 < len(words) <= MOST_GRADES:
        return []
    for strays in (words, *([word] for word in words)):
        rest = [label for label in labels if label not in strays]
        if len(rest) < 3 or not (order := natural_order(rest)):
            continue
        places = positions_among(labels, order)[votes.value]
        graded = votes._replace(value=places).take(places >= 0)
        is_few = 0 < np.count_nonzero(places < 0) <= _MOST_STRAY * len(places)
        if is_few and are_grades(graded, order, is_named):
            text = (
                "The answers look like grades, but are taken as unordered labels because of "
                f"{listed(map(repr, strays))}."
            )
            return [
                Message(text, Remedy("Read that as a blank", options={"missing_words": strays}))
            ]
    return []


def grades_note(order: Sequence[str]) -> Message:
    shown = order if len(order) <= MOST_GRADES else [*order[:3], "...", order[-1]]
    return Message(f"The answers are taken as grades: {' < '.join(shown)}.", AS_LABELS)


def codes_note(labels: Sequence[str]) -> Message:
    kind = "grades" if len(labels) <= MOST_GRADES else "amounts"
    return Message(
        "The answers are taken as unordered labels, since the sources do not clearly confuse "
        "neighbours more than others.",
        Remedy(f"Take them as {kind}", spec={"answers": kind}),
    )


def _with_gaps_filled(order: list[str]) -> list[str]:
    """A whole grade that nobody gave still lies between its neighbours."""
    if not all(re.fullmatch(r"-?[1-9]\d?|0", label) for label in order):
        return order
    grades = range(int(order[0]), int(order[-1]) + 1)
    is_dense = len(grades) <= min(MOST_GRADES, 2 * len(order) - 2)
    return [*map(cell_text, grades)] if is_dense else order


def _are_bands(said: Sequence[Amount]) -> bool:
    """A few ranges that do not overlap, such as 0-25% and 26-50%, are labels."""
    ends = sorted((each.value - each.radius, each.value + each.radius) for each in said)
    overlap = any(
        low < high and not np.isclose(low, high) for (_, high), (low, _) in pairwise(ends)
    )
    return len(said) <= MOST_GRADES and not overlap and not any(each.sigma for each in said)


def _sample(votes: Votes) -> Votes:
    votes = votes.compared()
    return votes.take(votes.case % (1 + votes.n_cases // _SAMPLE) == 0).compared()


def _counts(votes: Votes) -> Array:
    """Cases x distinct values, sparse."""
    return as_labels(votes.case).T @ as_labels(np.unique(votes.value, return_inverse=True)[1])


def _share_equal(votes: Votes) -> float:
    """Of the pairs of answers to one case."""
    if not votes.n_cases:
        return 0.0
    counts, m = _counts(votes).data, np.bincount(votes.case)
    return float(np.dot(counts, np.subtract(counts, 1)) / (m @ (m - 1)))


def _are_close(votes: Votes, is_named: bool) -> bool:
    if votes.n_cases < 2:
        return False
    value, error = closeness(votes.case, votes.value)
    return value > max(_LEAST_CLOSENESS, (_CLEAR_IF_NAMED if is_named else _CLEAR) * error)


def _are_linked(votes: Votes) -> bool:
    """Codes may be numbered so that some neighbours are alike. On a scale they all are."""
    counts = _counts(votes)
    met, sizes = (counts.T @ counts).toarray(), counts.sum(axis=0)  # type: ignore[attr-defined]
    if len(sizes) < 3:
        return False
    by_chance = np.outer(sizes, sizes)
    apart = np.triu(met, 2).sum() / np.triu(by_chance, 2).sum()
    usual = np.median(met.diagonal(1) / by_chance.diagonal(1))
    expected = max(_WEAKEST_LINK * apart, np.sqrt(apart * usual)) * by_chance.diagonal(1)
    # An answer is in a pair with every other on its case, so pairs vary more than counts do.
    luck = _CLEAR * np.sqrt(expected * (np.bincount(votes.case).mean() - 1))
    return bool((met.diagonal(1) >= expected - luck).all())
