"""The one place where a preparation is learnt, from training rows alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.prepare._features import Feature, matrix_of, unit_of
from evframe.prepare._preparation import CategoryCoding, NumberCoding, Preparation, Scaling
from evframe.tasks._records import RunSpec

RARE_SHARE = 0.005
MOST_LEVELS = 64
_TAIL = 0.01
_STRONG_SKEW = 1.5
_MILD_SKEW = 0.5
_KNEES = (3, 1, 0.3, 0.1, 0.03)
"""Where the logarithm sets in, as multiples of the mean height above the least value."""
_QUANTILES = 2000


def fit_preparation(
    features: Sequence[Feature],
    *,
    form: Literal["matrix", "codes", "names"] = "matrix",
    keeps_blanks: bool = False,
    scale: bool = True,
) -> Preparation:
    codings = tuple(
        _category_coding(feature) if feature.is_categorical else _number_coding(feature, scale)
        for feature in sorted(features, key=lambda feature: feature.name)
    )
    return Preparation(codings=codings, form=form, keeps_blanks=keeps_blanks)


def fit_for(spec: RunSpec, estimator: Any, features: Sequence[Feature]) -> Scaling | Preparation:
    """A job gives an estimator what its tags ask for. Any other run standardises its numbers."""
    if not spec.job:
        if void := [feature.name for feature in features if feature.blank.all()]:
            raise InputError(f"Column {void[0]!r} has no values at all. Ignore it.")
        return Scaling.fit(matrix_of(features), scale=spec.scale, impute=spec.missing == "impute")
    from sklearn.utils import InputTags, get_tags

    tags = get_tags(estimator).input_tags if hasattr(estimator, "__sklearn_tags__") else InputTags()
    return fit_preparation(
        features,
        form="names" if tags.string else "codes" if tags.categorical else "matrix",
        keeps_blanks=tags.allow_nan and spec.missing != "impute",
        scale=spec.scale,
    )


def filled(X: Array) -> Array:
    """With each blank at its column's median, for a plot."""
    present = ~np.isnan(X).all(axis=0)
    return Scaling.fit(np.where(present, X, 0), scale=False, impute=True).apply(X)


def merged_scaling(sizes: Array, scalings: Sequence[Scaling], constant: Array) -> Scaling:
    """That of all the rows, from each part's own. ``constant`` marks a part's flat columns."""
    shares, means = sizes / sizes.sum(), np.array([scaling.center for scaling in scalings])
    variances = np.where(constant, 0, np.array([scaling.scale for scaling in scalings]) ** 2)
    flat = constant.all(axis=0) & (means == means[0]).all(axis=0)
    mean = np.where(flat, means[0], shares @ means)
    return Scaling(mean, np.where(flat, 1, np.sqrt(shares @ (variances + (means - mean) ** 2))))


def ordinary_range(ordered: Array) -> tuple[float, float]:
    """The range of all but the outer hundredths of sorted values, widened by itself each way."""
    skipped = max(1, int(_TAIL * len(ordered))) if len(ordered) >= 10 else 0
    low, high = float(ordered[skipped]), float(ordered[-1 - skipped])
    if not skipped or low == high:
        return -np.inf, np.inf
    return low - (high - low), high + (high - low)


def _number_coding(feature: Feature, scale: bool) -> NumberCoding:
    if (unit := unit_of(feature.values)) > 1:
        return _in_units(
            _number_coding(replace(feature, values=feature.values / unit), scale), unit
        )
    coding = NumberCoding(name=feature.name, missing_codes=feature.missing_codes)
    if dates := feature.dates:
        coding = replace(coding, date_format=dates.order, last_year=dates.last_year)
    values = np.sort(feature.values)[: np.count_nonzero(~feature.blank)]
    if not len(values):
        return replace(coding, limits=(0.0, 0.0))
    coding = replace(
        coding, median=float(np.mean(values[[(len(values) - 1) // 2, len(values) // 2]]))
    )
    if not scale:
        return replace(coding, rounded=False)
    if values[0] == values[-1]:  # it has no unit to measure a new value by
        return replace(coding, limits=(values[0], values[0]), center=values[0])
    coding = _unskewed(replace(coding, limits=ordinary_range(values)), values)
    bent = coding.bent(values)
    reach = bent[-1] - bent[0]  # squares must not overflow
    unit = (bent - bent[0]) / reach
    return replace(coding, center=bent[0] + reach * unit.mean(), scale=reach * unit.std())


def _in_units(coding: NumberCoding, unit: float) -> NumberCoding:
    """The coding of values that are so many times as large."""
    linear = unit if coding.rounded and not coding.knee else 1.0
    return replace(
        coding,
        median=coding.median * unit,
        limits=(float(coding.limits[0]) * unit, float(coding.limits[1]) * unit),
        origin=coding.origin * unit,
        knee=coding.knee * unit,
        center=coding.center * linear,
        scale=coding.scale * linear,
    )


def _unskewed(coding: NumberCoding, ordered: Array) -> NumberCoding:
    """The mildest logarithm that takes away a strong skew to the right, or else most of it."""
    sample = ordered[:: len(ordered) // _QUANTILES + 1]
    skipped = max(1, int(_TAIL * len(sample)))
    sample = sample[skipped:-skipped]
    if len(np.unique(sample)) < 10 or _skewness(sample) < _STRONG_SKEW:
        return coding
    origin = ordered[np.searchsorted(ordered, coding.limits[0])]
    height = np.mean(sample - origin)
    skews = np.abs([_skewness(np.log1p((sample - origin) / (k * height))) for k in _KNEES])
    knee = _KNEES[np.maximum(skews, _MILD_SKEW).argmin()] * height
    # The logarithm tames the high cells itself, and keeps them apart.
    bent = replace(coding, limits=(origin - height, np.inf), origin=origin, knee=knee)
    highest = ordinary_range(bent.bent(ordered))[1]
    return replace(bent, limits=(origin - height, float(bent.undo(np.array(highest)))))


def _skewness(ordered: Array) -> float:
    gaps = (ordered - ordered.mean()) / (ordered[-1] - ordered[0])
    return float(np.mean(gaps**3) / np.mean(gaps**2) ** 1.5)


def _category_coding(feature: Feature) -> CategoryCoding:
    import pandas as pd

    codes = feature.values[~feature.blank]
    counts = np.bincount(codes, minlength=len(feature.categories))
    if feature.kind == "ordered":
        order, n_kept = np.arange(len(counts)), len(counts)
    else:
        # Ties go by first appearance, so that a category's name never matters.
        seen = pd.unique(codes)
        order = seen[np.argsort(-counts[seen], kind="stable")]
        n_common = np.count_nonzero(counts >= max(2, RARE_SHARE * len(codes)))
        n_kept = min(int(n_common), MOST_LEVELS - 1)
        if n_kept + 1 >= len(order):  # a pool of one would only hide its name
            n_kept = len(order)
    names = [feature.categories[k] for k in order.tolist()]
    sizes = np.bincount(np.minimum(np.arange(len(order)), n_kept), counts[order])
    return CategoryCoding(
        name=feature.name,
        missing_codes=feature.missing_codes,
        categories=tuple(names[:n_kept]) if names else ("",),
        pooled=tuple(names[n_kept:]),
        shares=sizes / len(codes) if len(codes) else np.ones(max(n_kept, 1)) / max(n_kept, 1),
        ordered=feature.kind == "ordered",
    )
