"""Each cluster or class in words and numbers, and what makes an outlier one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evframe._errors import listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.prepare._fences import Fence
from evframe.prepare._parts import has_parts
from evframe.prepare._ratings import rating_scales
from evframe.prepare.codings._numbers import NumberCoding
from evframe.present.sets._typical_parts import TypicalParts
from evframe.tables._numbers import cell_text

_SAMPLE = 200_000
_TELLING = 0.4
"""The least gap to the other rows, in standard deviations, that a sentence mentions."""
_MOST_TRAITS = 3
_STABLE, _DISSOLVED = 0.75, 0.6
_UNUSUAL = 3
_WILD = 1e6
"""A cell beyond its column's fence comes before any other."""


class Trait(NamedTuple):
    """One column in one group."""

    column: str
    typical: str
    """The median in the column's own units, a rating's mean, or the commonest category's share."""
    shares: Mapping[str, float]
    """Of each category, largest first; empty for numbers."""
    gap: float
    """How far the group lies from the other rows, in standard deviations."""
    phrase: str


class Oddity(NamedTuple):
    feature: Feature
    usual: str
    alone: bool
    """Whether the value is strange by itself, and not only beside the row's others."""


@dataclass(frozen=True)
class Group:
    """One cluster or class, without its outliers.

    >>> from evframe.runs import cluster
    >>> first = cluster({"size": [1.0, 1.2, 0.9, 1.1, 8.0, 8.2, 7.9]}, 2).findings.groups[0]
    >>> first.name, first.size, first.sentence
    ('A', 4, 'Low size (1.05, against 8 in the rest).')
    """

    name: str
    position: int
    """In the frame, and so in the palette."""
    size: int
    share: float
    stability: float
    """How well it came back in fits on resampled rows, from 0 to 1; NaN if that was not tried."""
    sentence: str
    traits: Sequence[Trait]
    """In the order of the table's columns. Those that the run ignored are among them."""

    @property
    def steadiness(self) -> str:
        """Hennig's reading of the stability: stable from 0.75, and dissolved below 0.6."""
        if np.isnan(self.stability):
            return ""
        if self.stability >= _STABLE:
            return "stable"
        return "unsteady" if self.stability >= _DISSOLVED else "unstable"


def unstable_clusters(stability: Array | None, names: Sequence[object]) -> Iterator[Message]:
    """A warning of the clusters that dissolve when the fit is repeated."""
    if stability is None or not len(shaky := np.flatnonzero(stability < _DISSOLVED)):
        return
    which = listed(str(names[k]) for k in shaky.tolist())
    subject = f"Cluster {which} does" if len(shaky) == 1 else f"Clusters {which} do"
    text = (
        f"{subject} not come back when the fit is repeated on other samples of the rows, and may "
        "be an accident of this one."
    )
    if (fewer := max(len(names) - len(shaky), 2)) == len(names):
        yield Message(text)
    else:
        yield Message(text, Remedy(f"Use {fewer} clusters", parameters={"n_clusters": fewer}))


class Portraits:
    """Columns, seen label by label. ``members`` marks the rows that belong to their label."""

    def __init__(
        self,
        features: Sequence[Feature],
        labels: Array,
        members: Array,
        fences: Mapping[str, Fence] | None = None,
    ) -> None:
        self.features, self.labels, self._fences = features, labels, fences or {}
        rows = np.flatnonzero(members)
        self._rows = rows[:: len(rows) // _SAMPLE + 1]

    def traits(self, label: int) -> list[Trait]:
        inside = self.labels[self._rows] == label
        found = []
        for feature, scores in zip(self._sampled, self._scores, strict=True):
            own, rest = inside & ~feature.blank, ~inside & ~feature.blank
            if not own.any():
                found.append(Trait(feature.name, "", {}, 0.0, ""))
            elif parts := self._parts.get(feature.name):
                found.append(Trait(feature.name, *parts.trait(own, rest)))
            elif scores is None:
                found.append(_category_trait(feature, own, rest))
            elif feature.name in self._codes:
                found.append(_category_trait(self._codes[feature.name], own, rest))
            elif feature.name in self._ratings:
                found.append(_rating_trait(feature, scores, own, rest))
            else:
                found.append(_number_trait(feature, scores, own, rest))
        return found

    def unusual(self, rows: Array, among: Sequence[str]) -> list[list[Oddity]]:
        """For each row, the columns in which it is far from its group; or else the farthest."""
        names = set(among)
        places = [k for k, feature in enumerate(self.features) if feature.name in names]
        gaps = np.zeros((len(rows), len(places)))
        usual = np.full(gaps.shape, "", dtype=object)
        for label in np.unique(self.labels[rows]):
            chosen, inside = self.labels[rows] == label, self.labels[self._rows] == label
            for j, k in enumerate(places):
                gaps[chosen, j], usual[chosen, j] = self._gaps(k, inside, rows[chosen])
        for j, feature in enumerate(self.features[k] for k in places):
            fence = self._fences.get(feature.name, Fence())
            if (wild := (wildness := fence.wildness(feature.values[rows])) > 0).any():
                gaps[wild, j] = _WILD + wildness[wild]
                usual[wild, j] = f"{feature.text(fence.least)} to {feature.text(fence.most)}"
        ranked = np.argsort(-gaps, axis=1, kind="stable")[:, :_MOST_TRAITS]
        found = [
            [
                Oddity(self.features[places[j]], usual[i, j], gaps[i, j] >= _UNUSUAL)
                for j in order
                if gaps[i, j] > 0
            ]
            for i, order in enumerate(ranked)
        ]
        return [[each for each in oddities if each.alone] or oddities for oddities in found]

    @cached_property
    def _sampled(self) -> list[Feature]:
        return [feature.take(self._rows) for feature in self.features]

    @cached_property
    def _parts(self) -> dict[str, TypicalParts]:
        return {each.name: TypicalParts(each) for each in self._sampled if has_parts(each)}

    @cached_property
    def _ratings(self) -> set[str]:
        return {name for scale in rating_scales(self._sampled) for name in scale.columns}

    @cached_property
    def _codes(self) -> dict[str, Feature]:
        """The columns of only two numbers, as categories: neither is high or low."""
        found = {}
        for feature in self._sampled:
            if (
                feature.kind == "number"
                and len(two := np.unique(feature.values[~feature.blank])) == 2
            ):
                places = np.where(feature.blank, -1, feature.values == two[1])
                found[feature.name] = Feature(
                    feature.name, "category", places, [*map(cell_text, two.tolist())]
                )
        return found

    @cached_property
    def _codings(self) -> list[NumberCoding | None]:
        return [None if f.is_categorical else NumberCoding.fit(f, True) for f in self._sampled]

    @cached_property
    def _scores(self) -> list[Array | None]:
        pairs = zip(self._codings, self._sampled, strict=True)
        return [coding.matrix(f, True)[:, 0] if coding else None for coding, f in pairs]

    def _gaps(self, k: int, inside: Array, rows: Array) -> tuple[Array, str]:
        """In standard deviations; for a category, those of a normal value that is as rare."""
        sample, feature = self._sampled[k], self.features[k].take(rows)
        coding, scores = self._codings[k], self._scores[k]
        if not (own := inside & ~sample.blank).any():
            return np.zeros(len(rows)), ""
        if feature.kind == "text":
            return self._parts[feature.name].oddness(feature)
        if coding is None or scores is None:
            counts = np.bincount(sample.values[own], minlength=len(sample.categories)) + 0.5
            rarity = np.sqrt(2 * np.log(counts.max() / counts))[feature.values]
            return np.where(feature.blank, 0, rarity), sample.categories[int(counts.argmax())]
        gaps = np.abs(coding.matrix(feature, True)[:, 0] - np.median(scores[own]))
        return np.nan_to_num(gaps / max(scores[own].std(), 0.1)), sample.text(
            _median(sample.values[own])
        )


def described(traits: Sequence[Trait]) -> str:
    ranked = sorted((t for t in traits if t.phrase and t.gap >= _TELLING), key=lambda t: -t.gap)
    if not ranked:
        return "No single column sets it apart."
    text = "; ".join(t.phrase for t in ranked[:_MOST_TRAITS] if 3 * t.gap >= ranked[0].gap)
    return f"{text[0].upper()}{text[1:]}."


def _number_trait(feature: Feature, scores: Array, own: Array, rest: Array) -> Trait:
    median = _median(feature.values[own])
    typical = feature.text(median)
    if not rest.any():
        return Trait(feature.name, typical, {}, 0.0, "")
    others, gap = _median(feature.values[rest]), scores[own].mean() - scores[rest].mean()
    if np.sign(median - others) * gap <= 0:  # the medians hide it, as in a column of mostly zeros
        median, others = _mean(feature.values[own]), _mean(feature.values[rest])
        values = f"on average {feature.text(median)}, against {feature.text(others)}"
    else:
        values = f"{typical}, against {feature.text(others)}"
    word = ("early", "late") if feature.dates else ("low", "high")
    phrase = f"{word[bool(median > others)]} {feature.name} ({values} in the rest)"
    # A group in the middle is set apart by how narrow it is.
    narrowness = 1 - scores[own].std() / max(scores[rest].std(), 1e-9)
    if abs(gap) < _TELLING and narrowness > 0.55 and np.ptp(feature.values[own]):
        low, high = map(feature.text, np.quantile(feature.values[own], [0.1, 0.9]))
        phrase = f"middling {feature.name} (mostly {low} to {high})"
        return Trait(feature.name, typical, {}, narrowness, phrase)
    return Trait(feature.name, typical, {}, abs(gap), phrase)


def _rating_trait(feature: Feature, scores: Array, own: Array, rest: Array) -> Trait:
    """By means, since the medians of a few points hide most differences."""
    typical = f"{feature.values[own].mean():.1f}"
    if not rest.any():
        return Trait(feature.name, typical, {}, 0.0, "")
    gap = scores[own].mean() - scores[rest].mean()
    contrast = f"on average {typical}, against {feature.values[rest].mean():.1f} in the rest"
    phrase = f"{'high' if gap > 0 else 'low'} {feature.name} ({contrast})"
    return Trait(feature.name, typical, {}, abs(gap), phrase)


def _category_trait(feature: Feature, own: Array, rest: Array) -> Trait:
    def shares(rows: Array) -> Array:
        return np.bincount(feature.values[rows], minlength=len(feature.categories)) / max(
            rows.sum(), 1
        )

    inside, outside, overall = shares(own), shares(rest), shares(own | rest)
    order = [k for k in np.argsort(-inside, kind="stable")[:12].tolist() if inside[k]]
    gaps = (inside - outside) / np.sqrt(np.maximum(overall * (1 - overall), 0.1)) * rest.any()
    k = int((gaps * (inside >= 0.3)).argmax())
    how = "mostly" if inside[k] > 0.5 else "often"
    contrast = f"{inside[k]:.0%}, against {outside[k]:.0%} in the rest"
    phrase = f"{how} {feature.name} = {feature.categories[k]} ({contrast})"
    typical = f"{feature.categories[order[0]]} ({inside[order[0]]:.0%})"
    listed = {feature.categories[k]: float(inside[k]) for k in order}
    return Trait(feature.name, typical, listed, float(gaps[k]) * bool(inside[k] >= 0.3), phrase)


def _median(values: Array) -> float:
    return 2 * float(np.median(values / 2))  # the sum of two must not overflow


def _mean(values: Array) -> float:
    return float((values / len(values)).sum())
