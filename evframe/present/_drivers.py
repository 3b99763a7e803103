"""Which columns drive a predicted answer, and in which direction."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.plots import Listing
from evframe.prepare._cycles import CYCLES
from evframe.prepare._features import Feature, amount_text
from evframe.prepare._parts import has_parts, holdings

_MOST_COLUMNS, _MOST_CLASSES = 8, 30
_LEAST_ROWS, _LEAST_SHARE = 10, 0.02
"""Of a band of a column, for its mean to be quoted."""
_FEW_VALUES, _MOST_ROWS = 6, 50_000
_CYCLE_BANDS = {
    "hour": [f"{hour}:00 to {hour + 3}:00" for hour in range(0, 24, 3)],
    "weekday": [f"{day}day" for day in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")],
    "season": ["Jan to Feb", "Mar to Apr", "May to Jun", "Jul to Aug", "Sep to Oct", "Nov to Dec"],
}


class _Outcome(NamedTuple):
    rows: Array
    values: Array
    """A column for the amount, or for each class that may be quoted."""
    names: list[str]
    text: Callable[[float], str]
    source: str


def class_of_interest(findings: Any) -> int:
    """The rarest class, which is usually the one that is looked for."""
    verdicts = findings.result._verdicts
    chances = (
        verdicts.promise.probabilities if verdicts.promise else findings.result.masses.pignistic()
    )
    return int(chances.sum(axis=0).argmin())


def drivers(findings: Any) -> Listing | None:
    """The columns that the model relies on most, with where the answer is highest and lowest."""
    result = findings.result
    if not (result._importance and "target" in findings.task.required):
        return None
    outcome, features = _outcome(findings), {f.name: f for f in findings.subject.columns}
    lines: list[tuple[str, ...]] = []
    for name in sorted(result._importance, key=lambda name: -result._importance[name]):
        if len(lines) < _MOST_COLUMNS and (ends := _ends(features[name], outcome)):
            lines.append((name, f"{result._importance[name]:.0%}", *ends))
    if not lines:
        return None
    names, weights, classes, highest, lowest = zip(*lines, strict=True)
    columns = {"column": names, "weight": weights, "class": classes}
    columns |= {"highest for": highest, "lowest for": lowest}
    what = "the share of that class"
    if len(outcome.names) == 1:
        del columns["class"]
        what = "the mean" if result._intervals else f"the share of {outcome.names[0]}"
    caption = (
        f"In brackets is {what}, by {outcome.source}. The weight is how far the model relies on "
        "the column. None of this shows a cause."
    )
    return Listing(f"What drives {result._predicted or 'the answer'}", columns, caption)


def _outcome(findings: Any) -> _Outcome:
    result, truth = findings.result, findings.truth
    if result._intervals:
        known, said, names = ~np.isnan(truth), result.labels[:, None], [""]
        true, text = truth[:, None], lambda mean: amount_text(mean, 3)
    else:
        frame, sizes = (
            result.masses.frame,
            np.bincount(result.labels, minlength=len(result.masses.frame)),
        )
        common = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
        quoted = np.array([class_of_interest(findings)]) if len(frame) == 2 else common
        truth = np.full(len(result.rows), -1) if truth is None else truth
        known, true = truth >= 0, truth[:, None] == quoted
        said = result._chances()[:, quoted]
        names, text = [str(frame.labels[k]) for k in quoted], lambda mean: f"{mean:.0%}"
    if known.mean() > 0.5 or (result.model and known.any()):
        return _Outcome(np.flatnonzero(known), true[known], names, text, "the known answers")
    return _Outcome(np.arange(len(said)), said, names, text, "the model's answers")


def _ends(feature: Feature, outcome: _Outcome) -> tuple[str, str, str] | None:
    """The class that the column moves most, and its highest and lowest bands."""
    step = len(outcome.rows) // _MOST_ROWS + 1
    feature, values = feature.take(outcome.rows[::step]), outcome.values[::step].astype(float)
    found = []
    for holds, bands in _bandings(feature):
        sizes = holds.getnnz(axis=0)
        large = np.flatnonzero(sizes >= max(_LEAST_ROWS, _LEAST_SHARE * len(values)))
        if len(large) < 2:
            continue
        means = holds[:, large].T @ values / sizes[large, None]
        k = int(np.ptp(means, axis=0).argmax())
        highest, lowest = (
            f"{bands[large[end]]} ({outcome.text(means[end, k])})"
            for end in (means[:, k].argmax(), means[:, k].argmin())
        )
        found.append((np.ptp(means[:, k]), (outcome.names[k], highest, lowest)))
    return max(found)[1] if found else None


def _bandings(feature: Feature) -> Iterator[tuple[Any, Sequence[str]]]:
    """Sparse tables of which rows are in which bands, with the bands' names. A date has several."""
    from scipy import sparse

    if has_parts(feature):
        holds, parts = holdings(feature)
        yield holds, [f"“{part}”" for part in parts]
        return
    ways = [] if feature.kind == "cycles" else [_bands(feature)]
    if feature.kind in ("date", "cycles"):
        days = np.nan_to_num(feature.values)
        for name, bands in _CYCLE_BANDS.items():
            ways.append((np.where(feature.blank, -1, CYCLES[name].parts(days)), bands))
    for codes, bands in ways:
        rows, shape = np.flatnonzero(codes >= 0), (len(codes), len(bands))
        yield sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), shape), bands


def _bands(feature: Feature) -> tuple[Array, list[str]]:
    """Its categories or its few values; or else its quarters. A blank is in none."""
    if feature.is_categorical:
        return feature.values, [*feature.categories]
    present = feature.values[~feature.blank]
    tops = np.unique(present)
    if len(tops) > _FEW_VALUES:
        tops = np.unique(np.quantile(present, [0.25, 0.5, 0.75, 1], method="lower"))
    codes = np.where(feature.blank, -1, np.searchsorted(tops, feature.values))
    spans = ((feature.values[codes == k].min(), top) for k, top in enumerate(tops))
    return codes, [" to ".join(dict.fromkeys(map(feature.text, span))) for span in spans]
