"""Which columns of small whole numbers are answers on a rating scale, and so are no codes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evframe.prepare._features import Feature, matrix_of

_SAMPLE = 5000
_FEWEST_POINTS, _MOST_POINTS = 4, 11
_FEWEST_ITEMS = 3
_LEAST_CORRELATION = 0.2
_STANDARD_ERRORS = 3.5
_RATING_WORDS = re.compile(r"satisf|(?<!ope)rating|likert|(?<![a-z])(stars|nps)(?![a-z])")


class RatingScale(NamedTuple):
    lowest: int
    highest: int
    columns: list[str]


def rating_scales(features: Sequence[Feature]) -> list[RatingScale]:
    """The columns that end at the same point and are items of a questionnaire, scale by scale."""
    by_highest = defaultdict(list)
    for feature in features:
        if feature.kind == "number" and _is_on_points(feature):
            by_highest[int(np.nanmax(feature.values))].append(feature)
    scales = []
    for highest, alike in by_highest.items():
        if items := _items(alike):
            lowest = min(1, *(int(np.nanmin(item.values)) for item in items))
            if highest - lowest + 1 >= _FEWEST_POINTS:
                scales.append(RatingScale(lowest, highest, [item.name for item in items]))
    return scales


def _is_on_points(feature: Feature) -> bool:
    """Whether it keeps to the points of a scale such as 1 to 5, 0 to 10 or -3 to 3."""
    points = np.unique(feature.values[:_SAMPLE][~feature.blank[:_SAMPLE]])
    if len(points) < 3 or (points % 1).any():
        return False
    lowest, highest = np.nanmin(feature.values), np.nanmax(feature.values)
    fits = highest < _MOST_POINTS and lowest >= -highest and highest - lowest < _MOST_POINTS
    return bool(fits and len(points) > (highest - lowest) / 2)


def _items(alike: Sequence[Feature]) -> Sequence[Feature]:
    """All of them if most go together or are numbered; or else those that are called ratings."""
    if len(alike) >= _FEWEST_ITEMS and (_are_numbered(alike) or _go_together(alike)):
        return alike
    return [feature for feature in alike if _RATING_WORDS.search(feature.name.casefold())]


def _are_numbered(alike: Sequence[Feature]) -> bool:
    """As Q1, Q2 and Q3 are."""
    numbered = [re.match(r"(q|question|item)[ _]?\d", f.name.casefold()) for f in alike]
    return 2 * sum(map(bool, numbered)) > len(alike)


def _go_together(alike: Sequence[Feature]) -> bool:
    """Answers rise and fall with each other. Codes have no order, so they seldom do."""
    X = matrix_of([feature.take(slice(_SAMPLE)) for feature in alike])
    scores = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0))
    correlations = np.abs(scores.T @ scores) / len(X)
    np.fill_diagonal(correlations, 0)
    least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(len(X)))
    return bool(np.median(correlations.max(axis=1)) >= least)
