"""What neighbours say about a row's class, and what it costs when they are wrong.

A neighbour at distance d is trusted about class k to the degree ``alpha * exp(-gamma[k] * d^2)``.
Everything is a weight of evidence, ``-ln(1 - mass)``, so that Dempster's rule is a sum.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe import Frame, MassArray

Array: TypeAlias = NDArray[Any]

_ROUNDING = 1e-12
"""Sums this close, relatively, are equal: their last bits vary with the order and the processor."""


class Neighborhoods(NamedTuple):
    """Tables with a row for each query: positions among the training rows, and squared distances.

    A neighbour's weight counts ``shares`` times: more for duplicates, less in a tie.
    """

    neighbors: Array
    squared: Array
    shares: Array

    @classmethod
    def of(cls, distances: Array, neighbors: Array, shares: Array) -> Neighborhoods:
        return cls(neighbors, np.minimum(distances, 1e150) ** 2, shares)

    def part(self, rows: slice) -> Neighborhoods:
        return Neighborhoods(*(table[rows] for table in self))


class Judged(NamedTuple):
    """The training rows that their neighbours judge, and the part of the table that each is."""

    rows: Array
    parts: Array


class Evidence(ABC):
    """The training labels, read as evidence."""

    def __init__(self, alpha: float, n_classes: int, cells_per_neighbor: int) -> None:
        self.alpha, self.n_classes, self._cells = alpha, n_classes, cells_per_neighbor

    def scores(self, gamma: Array, around: Neighborhoods) -> Array:
        """The log plausibility of each class (n x c), up to a constant in each row."""
        blocks = (self._scores(gamma, around.part(rows)) for rows in self._blocks(around))
        return np.concatenate([*map(_level_ties, blocks)])

    def cost(self, gamma: Array, around: Neighborhoods, judged: Judged) -> tuple[float, Array]:
        """The mean cost of judging each training row by its neighbours, and d cost / d ln gamma."""
        parts = (
            self._cost(gamma, around.part(block), judged.rows[block], judged.parts[block])
            for block in self._blocks(around)
        )
        values, gradients = zip(*parts, strict=True)
        return sum(values), np.sum(gradients, axis=0)

    @abstractmethod
    def masses(self, frame: Frame, scores: Array) -> MassArray:
        """The mass functions that these scores stand for."""

    @abstractmethod
    def weights(self, gamma: Array, around: Neighborhoods) -> Array:
        """Each neighbour's weight of evidence (n x K)."""

    @abstractmethod
    def contours(self) -> Array:
        """The plausibility that each training label gives to each class (n x c)."""

    @abstractmethod
    def _scores(self, gamma: Array, around: Neighborhoods) -> Array: ...

    @abstractmethod
    def _cost(
        self, gamma: Array, around: Neighborhoods, rows: Array, parts: Array
    ) -> tuple[float, Array]: ...

    def _trust(self, gamma: Array, squared: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.alpha * np.exp(-gamma * squared)

    def _blocks(self, around: Neighborhoods) -> Iterator[slice]:
        n_rows, count = around.squared.shape
        step = max(1, 2**15 // max(count * self._cells, self.n_classes))  # stays in the cache
        return (slice(start, start + step) for start in range(0, n_rows, step))


class HardLabels(Evidence):
    """A neighbour supports its own class (Denoeux, 1995).

    The cost is half the squared gap between the contour and the row's own class (Zouhal and
    Denoeux, 1998).
    """

    def __init__(self, alpha: float, codes: Array, n_classes: int) -> None:
        super().__init__(alpha, n_classes, 1)
        self.codes = codes

    def masses(self, frame: Frame, scores: Array) -> MassArray:
        return MassArray.from_weights(frame, scores)

    def weights(self, gamma: Array, around: Neighborhoods) -> Array:
        support = self._trust(gamma[self.codes[around.neighbors]], around.squared)
        return -np.log1p(-support) * around.shares

    def contours(self) -> Array:
        return (self.codes[:, None] == np.arange(self.n_classes)).astype(float)

    def _scores(self, gamma: Array, around: Neighborhoods) -> Array:
        return self._by_class(self.codes[around.neighbors], self.weights(gamma, around))

    def _cost(
        self, gamma: Array, around: Neighborhoods, rows: Array, parts: Array
    ) -> tuple[float, Array]:
        classes = self.codes[around.neighbors]
        rates = gamma[classes]
        support = self._trust(rates, around.squared)
        totals = self._by_class(classes, -np.log1p(-support) * around.shares)

        # pl(k) = exp(w_k) / (1 + sum_l (exp(w_l) - 1))
        peak = totals.max(axis=1, keepdims=True)
        contour = np.exp(totals - peak)
        contour /= contour.sum(axis=1, keepdims=True) - (self.n_classes - 1) * np.exp(-peak)
        gap = contour - (self.codes[rows, None] == np.arange(self.n_classes))

        by_total = parts[:, None] * contour * (gap - (gap * contour).sum(axis=1, keepdims=True))
        by_log_gamma = around.shares * rates * around.squared * support / (support - 1)
        terms = np.take_along_axis(by_total, classes, axis=1) * by_log_gamma
        value = parts @ (gap**2).sum(axis=1) / 2
        return value, np.bincount(classes.ravel(), terms.ravel(), self.n_classes)

    def _by_class(self, classes: Array, weights: Array) -> Array:
        shape = len(classes), self.n_classes
        cells = classes + self.n_classes * np.arange(len(classes))[:, None]
        return np.bincount(cells.ravel(), weights.ravel(), shape[0] * shape[1]).reshape(shape)


class SoftLabels(Evidence):
    """A neighbour speaks against the classes that its label doubts: contextual discounting.

    With trust b, a label of contour pl gives the contour ``1 - b_k + b_k pl(k)``. The cost is
    ``-ln sum_k p(k) pl(k)``, where p is the normalised product of the neighbours' contours and pl
    the row's own (Denoeux, Kanjanatarakul and Sriboonchitta, 2019).
    """

    def __init__(self, alpha: float, contours: Array) -> None:
        super().__init__(alpha, contours.shape[1], contours.shape[1])
        self._contours = contours

    def masses(self, frame: Frame, scores: Array) -> MassArray:
        return MassArray.from_weights(frame, np.zeros(scores.shape), -scores)

    def weights(self, gamma: Array, around: Neighborhoods) -> Array:
        return np.ptp(np.log1p(-self._against(gamma, around)), axis=2) * around.shares

    def contours(self) -> Array:
        return self._contours

    def _against(self, gamma: Array, around: Neighborhoods) -> Array:
        doubt = 1 - self._contours[around.neighbors]
        return self._trust(gamma, around.squared[..., None]) * doubt

    def _scores(self, gamma: Array, around: Neighborhoods) -> Array:
        return np.einsum("ijk,ij->ik", np.log1p(-self._against(gamma, around)), around.shares)

    def _cost(
        self, gamma: Array, around: Neighborhoods, rows: Array, parts: Array
    ) -> tuple[float, Array]:
        against = self._against(gamma, around)
        scores = np.einsum("ijk,ij->ik", np.log1p(-against), around.shares)
        value, by_score = disagreement(scores, self._contours[rows], parts)
        by_gamma = np.einsum("ijk,ij->ik", against / (1 - against), around.squared * around.shares)
        return value, (by_score * by_gamma).sum(axis=0) * gamma


def disagreement(scores: Array, contours: Array, parts: Array) -> tuple[float, Array]:
    """``-sum_i parts_i ln sum_k p_ik pl_ik``, with p the scores' softmax, and its gradient."""
    with np.errstate(divide="ignore"):
        joint = scores + np.log(contours)
    (log_total, prior), (log_agreement, posterior) = _softmax(scores), _softmax(joint)
    return parts @ (log_total - log_agreement)[:, 0], parts[:, None] * (prior - posterior)


def most_plausible(contours: Array) -> Array:
    """Which classes each label finds most plausible, as booleans."""
    return contours >= contours.max(axis=1, keepdims=True) - _ROUNDING


def error_curves(
    evidence: Evidence, gamma: Array, places: Iterable[Neighborhoods], judged: Judged
) -> tuple[Array, Array]:
    """The training rows' error as each place is added: by evidence, and by a plain vote."""
    likeliest = most_plausible(evidence.contours())
    scores, votes = np.zeros((2, len(judged.rows), evidence.n_classes))
    errors = []
    for place in places:
        scores += evidence.scores(gamma, place)
        for neighbors, shares in zip(place.neighbors.T, place.shares.T, strict=True):
            voters = np.flatnonzero(shares)
            votes[voters] += shares[voters, None] * likeliest[neighbors[voters]]
        answers = (_level_ties(totals).argmax(axis=1) for totals in (scores, votes))
        errors.append([judged.parts @ ~likeliest[judged.rows, best] for best in answers])
    by_evidence, by_vote = np.transpose(errors)
    return by_evidence, by_vote


def _level_ties(scores: Array) -> Array:
    """Classes that tie for a row's best score get the very same one, so that the first wins."""
    best = scores.max(axis=1, keepdims=True)
    return np.where(scores >= best - _ROUNDING * np.abs(best), best, scores)


def _softmax(scores: Array) -> tuple[Array, Array]:
    """The log of each row's sum of exponentials, and the exponentials' shares."""
    peak = scores.max(axis=1, keepdims=True)
    terms = np.exp(scores - peak)
    total = terms.sum(axis=1, keepdims=True)
    return peak + np.log(total), terms / total
