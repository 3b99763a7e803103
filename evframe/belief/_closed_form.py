"""Storage of masses that come from weights of evidence for and against each hypothesis.

With weights w+ for {k} and w- for its complement, and e = exp(-w-), Dempster's rule gives

    Z m(A) = prod(e, over A) * prod(1 - e, outside A)  +  [A = {k}] e_k (exp(w+_k) - 1)

for non-empty A (Denoeux, Knowledge-Based Systems 176, 2019). The first term is the law of a
random set that keeps each k with probability e_k, so set functions need no table of subsets.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import TooLargeError
from evframe.belief._sets import (
    MAX_CELLS,
    Array,
    SetFamily,
    check_cells,
    distinct_rows,
    row_blocks,
)
from evframe.belief._storage import Dense, Ranked, Storage

_CACHE_CELLS = 2**16


class _Terms(NamedTuple):
    """Each is c x n, so that work on one hypothesis runs along memory. None loses digits."""

    kept: Array  # e
    lost: Array  # 1 - e
    alone: Array  # e (exp(w+) - 1) / Z
    first: Array  # e / Z: taken for one member of a set, which keeps products in range

    @classmethod
    def of(cls, support: Array, against: Array) -> _Terms:
        net = support - against
        with np.errstate(over="ignore"):
            plausibility = np.exp(net - net.max(axis=0))
        (kept, lost), (silent, spoken) = _exponentials(against), _exponentials(support)
        alone, first = plausibility * spoken, plausibility * silent
        total = alone.sum(axis=0) + _any_kept(first, lost)
        return cls(kept, lost, alone / total, first / total)

    def blocks(self) -> Iterator[tuple[slice, _Terms]]:
        """Runs of rows that stay in the cache through many passes."""
        width, n_rows = self.kept.shape
        for rows in row_blocks(n_rows, width, _CACHE_CELLS):
            yield rows, _Terms(*(np.ascontiguousarray(term[:, rows]) for term in self))


class ClosedForm(Storage):
    def __init__(self, support: Array, against: Array) -> None:
        self.support, self.against = support, against
        self.n_rows, self.width = support.shape

    @cached_property
    def terms(self) -> _Terms:
        terms = np.empty((4, self.width, self.n_rows))
        for rows in row_blocks(self.n_rows, self.width, _CACHE_CELLS):
            terms[..., rows] = _Terms.of(self.support[rows].T.copy(), self.against[rows].T.copy())
        return _Terms(*terms)

    def take(self, rows: Array | slice) -> ClosedForm:
        return ClosedForm(self.support[rows], self.against[rows])

    def n_sets(self) -> int:
        return 2**self.width - 1

    def family(self) -> SetFamily:
        if 4 * self.width * self.n_sets() > MAX_CELLS:
            check_cells(self.n_rows, self.n_sets())
            raise TooLargeError(
                f"These masses have 2^{self.width} - 1 focal sets, which are too many to list. "
                "Use summaries such as largest() and status()."
            )
        return SetFamily.of_masks(self.width, np.arange(1, 2**self.width))

    def dense(self) -> Array:
        check_cells(max(self.n_rows, 1), self.n_sets())
        table = np.empty((2**self.width, self.n_rows))
        for rows, (kept, lost, alone, first) in self.terms.blocks():
            block, none = table[:, rows], np.ones(kept.shape[1])
            for k in range(self.width):
                half = 2**k
                np.multiply(block[1:half], kept[k], out=block[half + 1 : 2 * half])
                block[1:half] *= lost[k]
                block[half] = none * first[k]
                none *= lost[k]
            block[2 ** np.arange(self.width)] += alone
        return table[1:].T

    def mass(self, queries: Array) -> Array:
        def on(members: Array) -> Array:
            if not members.any():
                return np.zeros(self.n_rows)
            return self._all_kept(members) * self._none_kept(~members) + self._single(members)

        return self._each(on, queries)

    def commonality(self, queries: Array) -> Array:
        def on(members: Array) -> Array:
            if not members.any():
                return np.ones(self.n_rows)
            return self._all_kept(members) + self._single(members)

        return self._each(on, queries)

    def bel(self, queries: Array) -> Array:
        return self._each(lambda A: self._meeting(A, self._none_kept(~A)), queries)

    def pl(self, queries: Array) -> Array:
        return self._each(lambda A: self._meeting(A, 1.0), queries)

    def singletons(self) -> Array:
        _, lost, alone, first = self.terms
        return (alone + first * _before(lost) * _before(lost[::-1])[::-1]).T

    def contour(self) -> Array:
        return (self.terms.alone + self.terms.first).T

    def shares(self) -> Array:
        # 1/|A| is the integral of t^(|A|-1) over [0, 1]. Gauss-Legendre is exact with width/2
        # nodes, and within rounding with far fewer, set by the random set's mean size.
        shares = np.empty((self.width, self.n_rows))
        for rows, (kept, lost, alone, first) in self.terms.blocks():
            mean_size = kept.sum(axis=0).max(initial=0)
            count = min(self.width // 2 + 1, 8 + math.ceil(4 * math.sqrt(mean_size)))
            integral = np.zeros(kept.shape)
            for t, weight in _gauss_legendre(count):
                factors = lost + kept * t
                integral += weight * factors.prod(axis=0) / factors
            shares[:, rows] = alone + first * integral
        return shares.T

    def by_size(self, score: Callable[[Array], Array]) -> Array:
        scores, sums = score(np.arange(self.width + 1)).astype(float), np.empty(self.n_rows)
        for rows, (kept, lost, alone, first) in self.terms.blocks():
            sizes, none = np.zeros((self.width + 2, kept.shape[1])), np.ones(kept.shape[1])
            top = 1  # every larger size has no mass so far
            for k in range(self.width):
                grown = sizes[1 : top + 1] * kept[k]
                sizes[1 : top + 1] *= lost[k]
                sizes[2 : top + 2] += grown
                sizes[1] += none * first[k]
                none *= lost[k]
                top += bool(grown[-1].any())
            sizes[1] += alone.sum(axis=0)
            sums[rows] = scores @ sizes[:-1]
        return sums

    def largest(self, count: int) -> Ranked:
        if self.n_sets() <= max(63, 4 * count) and self.n_rows * self.n_sets() <= MAX_CELLS:
            return Dense(self.family(), self.dense()).largest(count)
        count = min(count, self.n_sets())
        check_cells(max(self.n_rows, 1), count * self.width // 8)
        blocks = row_blocks(self.n_rows, count * self.width)
        sets, masses = zip(*(self.take(rows)._largest(count) for rows in blocks), strict=True)
        found, index = distinct_rows(np.concatenate(sets).reshape(-1, self.width))
        return Ranked(found, index.reshape(-1, count), np.concatenate(masses))

    def arrays(self) -> dict[str, Any]:
        return {"support": self.support, "against": self.against}

    def _largest(self, count: int) -> tuple[Array, Array]:
        """The largest masses are on singletons, or on the random set's likeliest values."""
        kept, lost, _, first = (term.T for term in self.terms)
        rows = np.arange(self.n_rows)[:, None]
        sets = self._likeliest(count + 1)  # one more, since the empty set may be among them
        factors = np.where(sets, kept[:, None], lost[:, None])
        lead = sets.argmax(axis=2)
        np.put_along_axis(factors, lead[..., None], first[rows, lead, None], axis=2)
        masses = np.where(sets.sum(axis=2) > 1, factors.prod(axis=2), -1)

        singletons = self.singletons()
        top = _least(-singletons, count)
        sets = np.concatenate([top[..., None] == np.arange(self.width), sets], axis=1)
        masses = np.hstack([singletons[rows, top], masses])
        order = _least(-masses, count)
        return sets[rows, order], masses[rows, order]

    def _likeliest(self, count: int) -> Array:
        """The random set's likeliest values, n x count x c: its mode with close calls reversed."""
        kept, lost = self.terms.kept.T, self.terms.lost.T
        rows = np.arange(self.n_rows)[:, None]
        # A cap keeps sums finite. Any set that it affects has a mass of zero, to double precision.
        with np.errstate(divide="ignore"):
            margins = np.minimum(np.abs(self.against + np.log(lost)), 1e4)
        closest = _least(margins, count - 1)
        flips = np.zeros((self.n_rows, 1, closest.shape[1]), dtype=bool)
        costs = np.zeros((self.n_rows, 1))
        for call, margin in enumerate(margins[rows, closest].T):
            flips = np.concatenate([flips, flips | (np.arange(flips.shape[2]) == call)], axis=1)
            costs = np.hstack([costs, costs + margin[:, None]])
            if costs.shape[1] > count:
                best = _least(costs, count)
                flips, costs = flips[rows, best], costs[rows, best]
        sets = np.repeat((kept >= lost)[:, None], flips.shape[1], axis=1)
        sets[rows[..., None], np.arange(flips.shape[1])[:, None], closest[:, None]] ^= flips
        return sets

    def _each(self, on: Callable[[Array], Array], queries: Array) -> Array:
        return np.reshape([on(members) for members in queries], (len(queries), self.n_rows)).T

    def _all_kept(self, members: Array) -> Array:
        lead, *others = np.flatnonzero(members)
        return self.terms.first[lead] * self.terms.kept[others].prod(axis=0)

    def _none_kept(self, members: Array) -> Array:
        return self.terms.lost[members].prod(axis=0)

    def _single(self, members: Array) -> Array | float:
        return self.terms.alone[members.argmax()] if members.sum() == 1 else 0.0

    def _meeting(self, members: Array, outside: Array | float) -> Array:
        _, lost, alone, first = self.terms
        return alone[members].sum(axis=0) + _any_kept(first[members], lost[members]) * outside


def _exponentials(weights: Array) -> tuple[Array, Array]:
    """exp(-w) and 1 - exp(-w). The slow expm1 is kept for where subtracting would lose digits."""
    exponential = np.exp(-weights)
    complement = 1 - exponential
    small = np.flatnonzero(weights < 0.125)
    complement.put(small, -np.expm1(-weights.take(small)))
    return exponential, complement


def _before(factors: Array) -> Array:
    """For each hypothesis, the product over those before it."""
    products = np.ones(factors.shape)
    if factors.shape[1] < 256:  # cumprod is slow across long rows, and a loop across short ones
        np.cumprod(factors[:-1], axis=0, out=products[1:])
    else:
        for k in range(1, len(factors)):
            np.multiply(products[k - 1], factors[k - 1], out=products[k])
    return products


def _any_kept(first: Array, lost: Array) -> Array:
    """1 - prod(1 - e), as a sum over which hypothesis is the first to be kept."""
    return (first * _before(lost)).sum(axis=0)


def _least(values: Array, count: int) -> Array:
    """The columns of each row's smallest values, in order. A tie goes to the first."""
    if count == 1:
        return values.argmin(axis=1)[:, None]
    return np.argsort(values, axis=1, kind="stable")[:, :count]


@cache
def _gauss_legendre(count: int) -> list[tuple[float, float]]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))
