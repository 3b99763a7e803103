"""The coefficients of agreement that studies report, each with its 95% interval.

Alpha and the kappas are 1 less the observed disagreement over that of chance. With each answer as a
point, a disagreement is a squared distance, and so needs only sums over the cases.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array

LEVEL = 0.95
_MOST_GROUPS = 200
"""With more cases, the jackknife leaves out a group of them at a time."""


class Coefficient(NamedTuple):
    """A measure of agreement with its 95% interval, whose ends are NaN if it has none."""

    value: float
    low: float = math.nan
    high: float = math.nan


def as_labels(codes: Array, /) -> Any:
    """Points of which any two that differ are equally far apart."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def as_amounts(values: Array, /) -> Any:
    from scipy.sparse import csr_array

    return csr_array(((values - values.mean()) / (np.ptp(values) or 1))[:, None])


def as_steps(ranks: Array, /) -> Any:
    """Points whose squared distance is the number of grades between them."""
    from scipy.sparse import csr_array

    return csr_array(np.tri(ranks.max() + 1))[ranks]


def as_ranks(values: Array, /) -> Any:
    """Krippendorff's ordinal metric is the squared difference of mid-ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return as_amounts((np.cumsum(counts) - counts / 2)[which])


def alpha(case: Array, points: Any) -> Coefficient:
    """Krippendorff's. Every case must have two answers or more."""
    return _with_interval(*jackknife(_alpha, *_alpha_terms(case, points)))


def fleiss_kappa(case: Array, points: Any) -> Coefficient:
    """Each case counts alike, however many answers it has."""
    m, sums, squares, scatter = _by_case(case, points)

    def kappa(n: Array, observed: Array, mean: Array, square: Array) -> Array:
        return 1 - (observed / n) / (square / n - _squared(mean / n))

    terms = np.ones_like(m), scatter / (m * (m - 1)), sums.multiply(1 / m).tocsr(), squares / m
    return _with_interval(*jackknife(kappa, *terms))


def cohen_kappa(first: Any, second: Any) -> Coefficient:
    """Of two sources' points, which have a row for each case."""

    def kappa(n: Array, observed: Array, a: Array, b: Array, squares: Array) -> Array:
        return 1 - observed / (squares - 2 * (a * b).sum(axis=1, keepdims=True) / n)

    n, squares = np.ones((first.shape[0], 1)), _squared(first) + _squared(second)
    return _with_interval(*jackknife(kappa, n, _squared(first - second), first, second, squares))


def closeness(case: Array, values: Array) -> tuple[float, float]:
    """How much nearer in rank two answers are that differ, if they are about one case.

    It is 0 for codes, and tends to 1 on a scale. The second number is its standard error.
    """
    codes = np.unique(values, return_inverse=True)[1]
    terms = *_alpha_terms(case, as_ranks(values)), *_alpha_terms(case, as_labels(codes))

    def nearer(*sums: Array) -> Array:
        return 1 - (1 - _alpha(*sums[:4])) / (1 - _alpha(*sums[4:]))

    return jackknife(nearer, *terms)[:2]


def one_way_icc(case: Array, values: Array) -> dict[str, Coefficient]:
    """For any sources on each case. Unequal numbers of answers count as in an unbalanced ANOVA."""
    m, total = np.bincount(case), len(case)
    means, n = np.bincount(case, values) / m, len(m)
    between = m @ (means - values.mean()) ** 2 / (n - 1)
    within = ((values - means[case]) ** 2).sum() / (total - n)
    single = _from_ratio(between, within, n - 1, total - n, k := (total - m @ m / total) / (n - 1))
    return {"ICC(1,1)": single, "ICC(1,k)": _of_the_mean(single, k)}


def two_way_icc(table: Array) -> dict[str, Coefficient]:
    """For a full table of cases x sources (Shrout and Fleiss, 1979)."""
    from scipy.special import fdtri

    (n, k), table = table.shape, table - table.mean()
    of_cases, of_sources = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    cases, sources = k * (of_cases**2).sum() / (n - 1), n * (of_sources**2).sum() / (k - 1)
    error = ((table - of_cases - of_sources) ** 2).sum() / (freedom := (n - 1) * (k - 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (cases - error) / (cases + (k - 1) * error + k * (sources - error) / n)
        a, b = k * value * sources, (n * (1 + (k - 1) * value) - k * value) * error
        satterthwaite = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / freedom)
        ends = cases / fdtri(n - 1, satterthwaite, 0.5 + np.array([LEVEL, -LEVEL]) / 2)
        low, high = n * (ends - error) / (k * sources + (k * n - k - n) * error + n * ends)
    absolute = Coefficient(float(value), float(low), float(high))
    consistent = _from_ratio(cases, error, n - 1, freedom, k)
    return {
        "ICC(2,1)": absolute,
        "ICC(2,k)": _of_the_mean(absolute, k),
        "ICC(3,1)": consistent,
        "ICC(3,k)": _of_the_mean(consistent, k),
    }


def jackknife(statistic: Callable[..., Array], *terms: Any) -> tuple[float, float, int]:
    """A statistic of these sums over cases, its standard error, and that one's freedom."""
    n_cases = terms[0].shape[0]
    n_groups = min(n_cases, _MOST_GROUPS)
    groups = as_labels(np.arange(n_cases) % n_groups).T
    parts = [groups @ term for term in terms]
    parts = [part if isinstance(part, np.ndarray) else part.toarray() for part in parts]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = statistic(*(part.sum(axis=0, keepdims=True) for part in parts)).item()
        without = statistic(*(part.sum(axis=0) - part for part in parts))
        return value, float(np.sqrt((n_groups - 1) * without.var())), n_groups - 1


def _with_interval(value: float, error: float, freedom: int) -> Coefficient:
    """On Fisher's scale, where it is nearer to normal, and ends below 1."""
    from scipy.special import stdtrit

    if not (abs(value) < 1 and error > 0 and freedom):
        return Coefficient(value)
    reach = stdtrit(freedom, (1 + LEVEL) / 2) * error / (1 - value**2)
    return Coefficient(value, *np.tanh(np.arctanh(value) + np.array([-reach, reach])).tolist())


def _by_case(case: Array, points: Any) -> tuple[Array, Any, Array, Array]:
    """The count of each case's points, their sum, their squares', and their pairs' distances'."""
    members = as_labels(case).T.tocsr()
    m, sums = np.bincount(case)[:, None].astype(float), members @ points
    squares = members @ _squared(points)
    return m, sums, squares, m * squares - _squared(sums)


def _alpha_terms(case: Array, points: Any) -> tuple[Any, ...]:
    m, sums, squares, scatter = _by_case(case, points)
    return m, scatter / (m - 1), sums, squares


def _alpha(n: Array, observed: Array, sums: Array, squares: Array) -> Array:
    return 1 - (n - 1) * observed / (n * squares - _squared(sums))


def _squared(points: Any) -> Array:
    return np.asarray((points * points).sum(axis=1)).reshape(-1, 1)


def _from_ratio(
    between: float, within: float, first: float, second: float, k: float
) -> Coefficient:
    """From two mean squares and their degrees of freedom, with k answers to a case."""
    from scipy.special import fdtri

    ends = between / np.append(1, fdtri(first, second, 0.5 + np.array([LEVEL, -LEVEL]) / 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Coefficient(*((ends - within) / (ends + (k - 1) * within)).tolist())


def _of_the_mean(single: Coefficient, k: float) -> Coefficient:
    """Spearman and Brown's formula."""
    each = np.array(single)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Coefficient(*(k * each / np.maximum(1 + (k - 1) * each, 0)).tolist())
