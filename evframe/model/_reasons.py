"""The cells that weigh most in a row's answer, for any estimator.

A cell weighs as much as the answer moves when values that were usual in training take its place.
A word of a text, or a choice in a list, is struck out instead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe.belief._sets import Array, row_blocks
from evframe.doubt._profile import Profile
from evframe.learning._progress import listen_to_progress, report_progress
from evframe.prepare._features import Feature, Features
from evframe.prepare._parts import has_parts, parts_of, without
from evframe.tables._numbers import clock_text

Score = Callable[[Features, Array], Array]
"""Of altered rows, each made from the row at that position."""

_MOST_COLUMNS, _LEAST_IMPORTANCE = 20, 0.005
_STAND_IN_SHARES = np.array([1, 3, 5, 7]) / 8
_ROWS_AT_ONCE = 500
_MOST_PARTS = 100
_MOST_REASONS = 4
_LEAST_SHARE = 0.2
"""Of the largest effect in the row."""


class Reason(NamedTuple):
    cell: str
    effect: float


class _Trial(NamedTuple):
    """Some rows, each with other cells in one column."""

    column: int
    rows: Array
    stand_ins: Feature
    """A value for each of those rows."""
    causes: Array
    """What was taken away from each. The effects of a row's equal causes are averaged."""


def weighing_most(
    features: Features, profiles: Sequence[Profile], score: Score
) -> Iterator[list[Reason]]:
    """Each row's reasons, the strongest first. ``profiles`` go with the ``features``."""
    order = np.argsort([-profile.importance for profile in profiles], kind="stable")
    tried = [k for k in order[:_MOST_COLUMNS] if profiles[k].importance >= _LEAST_IMPORTANCE]
    for block in row_blocks(features.n_rows, 1, _ROWS_AT_ONCE):
        report_progress(block.start)
        own = Features(_compact(feature.take(block)) for feature in features)
        trials = [
            _strikes(own, k) if has_parts(own[k]) else _swaps(own, k, profiles[k]) for k in tried
        ]
        rows = np.concatenate([np.arange(own.n_rows), *(trial.rows for trial in trials)])
        with listen_to_progress(lambda *_: None):
            scores = score(_altered(own, rows, trials), block.start + rows)
        effects: list[dict[str, list[float]]] = [{} for _ in range(own.n_rows)]
        causes = (cause for trial in trials for cause in trial.causes)
        falls = (scores[rows] - scores)[own.n_rows :].tolist()
        for row, cause, fall in zip(rows[own.n_rows :].tolist(), causes, falls, strict=True):
            effects[row].setdefault(cause, []).append(fall)
        yield from map(_strongest, effects)


def _strongest(effects: dict[str, list[float]]) -> list[Reason]:
    found = [Reason(cell, sum(falls) / len(falls)) for cell, falls in effects.items()]
    found = sorted(found, key=lambda reason: -abs(reason.effect))[:_MOST_REASONS]
    return [each for each in found if abs(each.effect) > _LEAST_SHARE * abs(found[0].effect)]


def _compact(feature: Feature) -> Feature:
    """With only the categories that these rows have."""
    if not feature.is_categorical:
        return feature
    used = np.unique(feature.values[~feature.blank])
    values = np.where(feature.blank, -1, np.searchsorted(used, feature.values))
    return replace(feature, values=values, categories=[feature.categories[k] for k in used])


def _swaps(features: Features, column: int, profile: Profile) -> _Trial:
    feature = features[column]
    present, usual = np.flatnonzero(~feature.blank), _usual(feature, profile)
    cells = [f"{feature.name} = {_cell(feature, value)}" for value in feature.values[present]]
    count = len(usual.values)
    stand_ins = usual.take(np.tile(np.arange(count), len(present)))
    return _Trial(column, present.repeat(count), stand_ins, np.array(cells, object).repeat(count))


def _cell(feature: Feature, value: float) -> str:
    """With a date's time of day, which may be all that mattered."""
    text = feature.text(value)
    if feature.dates and value % 1 and ":" not in text:
        return f"{text} {clock_text(round(value % 1 * 86_400))[:5]}"
    return text


def _strikes(features: Features, column: int) -> _Trial:
    feature, rows, cells, causes = features[column], [], [], []
    for row in np.flatnonzero(~feature.blank).tolist():
        parts = parts_of(feature, feature.text(feature.values[row]))
        for part in [*dict.fromkeys(parts)][:_MOST_PARTS]:
            rows.append(row)
            cells.append(without(feature, parts, part))
            causes.append(f"“{part}” in {feature.name}")
    stand_ins = replace(feature, values=np.arange(len(cells)), categories=cells)
    return _Trial(column, np.array(rows, int), stand_ins, np.array(causes, object))


def _usual(feature: Feature, profile: Profile) -> Feature:
    """Values at even steps through the training rows."""
    if feature.is_categorical:
        names = [profile.categories[k] for k in _steps(profile.bins[:-3])]
        return replace(feature, values=np.arange(len(names)), categories=names)
    places = _steps(profile.bins[1:-2])  # at each edge, and between each two
    values = profile.edges[places // 2] / 2 + profile.edges[(places + 1) // 2] / 2
    return replace(feature, values=values)


def _steps(sizes: Array) -> Array:
    if not sizes.any():
        return np.empty(0, dtype=int)
    return np.searchsorted(sizes.cumsum(), _STAND_IN_SHARES * sizes.sum())


def _altered(features: Features, rows: Array, trials: Sequence[_Trial]) -> Features:
    """The rows as they are, and then those of each trial."""
    columns, start = [feature.take(rows) for feature in features], features.n_rows
    for column, own, stand_ins, _ in trials:
        feature = columns[column]
        feature.values[start : start + len(own)] = stand_ins.values + len(feature.categories)
        columns[column] = replace(feature, categories=(*feature.categories, *stand_ins.categories))
        start += len(own)
    return Features(columns)
