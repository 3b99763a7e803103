"""One column as it was in training, and how a new file's differs.

Cells are boiled down to counts, which add up over a file's parts. A change must be both large, by
Cohen's h, and beyond chance, by Fisher's exact test with Bonferroni's correction.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.tables._spelling import positions_among

MOST_ROWS = 20_000
_SHARES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)
_SAME = 1e-5
"""Numbers this near, in spans of their column, are equal: programs write them to other digits."""
_MOST_CATEGORIES = 30
_LARGE = 0.25
"""Cohen's h of 50% against 62%, or of 0% against 1.6%."""
_ANOTHER_UNIT = 2


class Counts(NamedTuple):
    """One column's cells by their bins, in independent trials. The last bin holds the blanks."""

    bins: Array
    total: float = 0.0
    least: float = np.inf
    most: float = -np.inf

    def plus(self, other: Counts) -> Counts:
        least, most = min(self.least, other.least), max(self.most, other.most)
        return Counts(self.bins + other.bins, self.total + other.total, least, most)


class Change(NamedTuple):
    harm: float
    text: str


class Gap(NamedTuple):
    event: int
    size: float
    """Cohen's h, scaled so that none against all is 1."""
    before: float
    now: float

    def __str__(self) -> str:
        return f"{self.now:.0%} of the rows, against {self.before:.0%} before"


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    """One column in training. Numbers have bins below, at and above each of the ``edges``."""

    name: str
    kind: str
    importance: float
    edges: Array = field(default_factory=lambda: np.empty(0))
    categories: Sequence[str] = ()
    """The commonest first. After their bins come one for the rarer ones, and one for new ones."""
    bins: Array = field(default_factory=lambda: np.empty(0))
    mean: float = 0.0

    @classmethod
    def fit(cls, feature: Feature, importance: float, rows: Array, weights: Array) -> Profile:
        """Of these rows. A category of any other row is not a new one either."""
        present, sample = feature.values[~feature.blank], feature.take(rows)
        profile = cls(name=feature.name, kind=feature.kind, importance=importance)
        if not feature.is_categorical:
            values = sample.values[~sample.blank]
            edges = np.quantile(values, _SHARES, method="lower") if len(values) else values
            profile = replace(profile, edges=np.unique(edges))
            counts = profile.counts(sample, weights)
            mean = counts.total / max(counts.bins[:-1].sum(), 1e-9)
            return replace(profile, bins=counts.bins, mean=mean)
        sizes = np.bincount(present, minlength=len(feature.categories))
        n_known = len(sizes) if feature.kind == "ordered" else np.count_nonzero(sizes)
        order = np.argsort(-sizes, kind="stable")[:n_known]
        profile = replace(profile, categories=tuple(feature.categories[k] for k in order))
        bins = profile.counts(sample, weights).bins
        # Good and Turing: new categories turn up as often as those that were seen just once.
        bins[-2] = np.count_nonzero(sizes == 1) / len(feature.values) * weights.sum()
        return replace(profile, bins=bins)

    @property
    def n_bins(self) -> int:
        if self.kind in ("category", "ordered"):
            return min(len(self.categories), _MOST_CATEGORIES) + 3
        return 2 * len(self.edges) + 2

    def counts(self, feature: Feature, weights: Array) -> Counts:
        if feature.is_categorical:
            width = self.n_bins - 3
            places = positions_among(feature.categories, self.categories)
            codes = np.append(np.where(places < 0, width + 1, np.minimum(places, width)), width + 2)
            return Counts(np.bincount(codes[feature.values], weights, width + 3))
        values, width = feature.values[~feature.blank], self.n_bins - 1
        inner = self.edges[1:-1] if len(self.edges) > 3 else self.edges
        near = np.ptp(_SAME * inner) if len(inner) else 0
        with np.errstate(over="ignore", invalid="ignore"):
            reached = np.searchsorted(self.edges - near, feature.values, "right")
            passed = np.searchsorted(self.edges + near, feature.values, "left")
            total = float(values @ weights[~feature.blank])
        bins = np.bincount(np.where(feature.blank, width, reached + passed), weights, width + 1)
        return Counts(bins, total, values.min(initial=np.inf), values.max(initial=-np.inf))

    def change(self, counts: Counts, chance: float) -> Change | None:
        """The largest change in its blanks or its values, if there is one."""
        found = [*self._blanks(counts.bins, chance / 2)]
        if self.kind != "cycles":  # whose dates are meant to be later
            found += self._values(counts, chance / 2)
        if not found:
            return None
        size, text = max(found)
        return Change(self.importance * size, text)

    def _blanks(self, bins: Array, chance: float) -> Iterator[Change]:
        gap = largest_gap(self.bins[-1:], self.bins.sum(), bins[-1:], bins.sum(), chance)
        if gap and gap.now > gap.before:
            yield Change(gap.size, f"is blank in {gap}")

    def _values(self, counts: Counts, chance: float) -> Iterator[Change]:
        before, now = self.bins[:-1], counts.bins[:-1]
        events = (before, now) if self.categories else (before.cumsum()[:-1], now.cumsum()[:-1])
        if not (gap := largest_gap(events[0], before.sum(), events[1], now.sum(), chance)):
            return
        if self.categories:
            yield self._in_categories(gap, now)
        else:
            yield self._in_numbers(gap, counts)

    def _in_categories(self, gap: Gap, now: Array) -> Change:
        width, rise = len(now) - 2, now / now.sum() - self.bins[:-1] / self.bins[:-1].sum()
        k = int(rise.argmax())
        if k < width and np.count_nonzero(now) == 1:
            return Change(1, f"is stuck at {self.categories[k]!r}")
        k = k if k > width else gap.event
        names = [*map(repr, self.categories[:width]), "a rare category", "a new category"]
        share = now[k] / now.sum()
        shares = gap._replace(before=share - rise[k], now=share)
        return Change(gap.size, f"is {names[k]} in {shares}")

    def _in_numbers(self, gap: Gap, counts: Counts) -> Change:
        text = Feature(self.name, self.kind, self.edges).text
        if counts.least == counts.most:
            return Change(1, f"is stuck at {text(counts.least)}")
        mean = counts.total / counts.bins[:-1].sum()
        is_amount = self.kind == "number" and self.edges[0] >= 0 and min(mean, self.mean) > 0
        if is_amount and max(mean, self.mean) / _ANOTHER_UNIT > min(mean, self.mean):
            averages = f"averages {text(mean)}, against {text(self.mean)} before"
            return Change(gap.size, f"{averages}, as if rescaled")
        edge, is_at = text(self.edges[gap.event // 2]), gap.event % 2
        if gap.now > gap.before:
            return Change(gap.size, f"is {'at most' if is_at else 'below'} {edge} in {gap}")
        above = gap._replace(before=1 - gap.before, now=1 - gap.now)
        return Change(gap.size, f"is {'above' if is_at else 'at least'} {edge} in {above}")


def largest_gap(
    before: Array, n_before: float, now: Array, n_now: float, chance: float, large: float = _LARGE
) -> Gap | None:
    """The event whose share has changed most, among those whose change is large and no accident."""
    if min(n_before, n_now) < 1:
        return None
    p, q = np.clip(before / n_before, 0, 1), np.clip(now / n_now, 0, 1)
    sizes = 2 * np.abs(np.arcsin(np.sqrt(p)) - np.arcsin(np.sqrt(q)))
    if not len(events := np.flatnonzero(sizes >= large)):
        return None
    from scipy.stats import hypergeom

    m, n = round(n_before), round(n_now)
    old, new = np.round(p[events] * m), np.round(q[events] * n)
    tails = np.minimum(
        hypergeom.cdf(new, m + n, old + new, n), hypergeom.sf(new - 1, m + n, old + new, n)
    )
    n_tests = 2 * max(len(np.unique(p[p % 1 > 0])), 1) + 2
    if not len(events := events[tails < chance / n_tests]):
        return None
    k = int(events[sizes[events].argmax()])
    return Gap(k, float(sizes[k] / np.pi), float(p[k]), float(q[k]))
