"""Storage of masses that come from weights of evidence for and against each hypothesis.

With weights w+ for {k} and w- for its complement, and e = exp(-w-), Dempster's rule gives

    Z m(A) = prod(e, over A) * prod(1 - e, outside A)  +  [A = {k}] e_k (exp(w+_k) - 1)

for non-empty A (Denoeux, Knowledge-Based Systems 176, 2019). The first term is the law of a
random set that keeps each k with probability e_k, so set functions need no table of subsets.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import (
    Array,
    SetFamily,
    check_cells,
    distinct_rows,
    membership,
    row_blocks,
)
from evframe.belief._storage import Dense, Ranked, Storage


class _Terms(NamedTuple):
    """``alone`` and ``first`` are divided by Z, and no term is found by subtraction."""

    kept: Array  # e
    lost: Array  # 1 - e
    alone: Array  # e (exp(w+) - 1) / Z
    first: Array  # e / Z: taken for one member of a set, which keeps products in range


class ClosedForm(Storage):
    def __init__(self, support: Array, against: Array) -> None:
        self.support, self.against = support, against
        self.n_rows, self.width = support.shape

    @cached_property
    def terms(self) -> _Terms:
        net = self.support - self.against
        plausibility = np.exp(net - net.max(axis=1, keepdims=True))
        lost = -np.expm1(-self.against)
        alone = plausibility * -np.expm1(-self.support)
        first = plausibility * np.exp(-self.support)
        total = (alone.sum(axis=1) + _any_kept(first, lost))[:, None]
        return _Terms(np.exp(-self.against), lost, alone / total, first / total)

    def take(self, rows: Array | slice) -> ClosedForm:
        return ClosedForm(self.support[rows], self.against[rows])

    def n_sets(self) -> int:
        return 2**self.width - 1

    def family(self) -> SetFamily:
        check_cells(self.width * 4, self.n_sets())
        return SetFamily.of_masks(self.width, np.arange(1, 2**self.width))

    def dense(self) -> Array:
        check_cells(max(self.n_rows, 1), self.n_sets())
        kept, lost, alone, first = (term.T for term in self.terms)
        table, none = np.zeros((2**self.width, self.n_rows)), np.ones(self.n_rows)
        for k in range(self.width):
            half = 2**k
            np.multiply(table[:half], kept[k], out=table[half : 2 * half])
            table[:half] *= lost[k]
            table[half] = none * first[k]
            none = none * lost[k]
        table[2 ** np.arange(self.width)] += alone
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
        return alone + first * _before(lost) * _before(lost[:, ::-1])[:, ::-1]

    def contour(self) -> Array:
        return self.terms.alone + self.terms.first

    def shares(self) -> Array:
        # 1/|A| is the integral of t^(|A|-1) over [0, 1]. Gauss-Legendre is exact with width/2
        # nodes, and within rounding with 5 sqrt(width), as the coefficients are positive.
        kept, lost, alone, first = self.terms
        count = min(self.width // 2 + 1, math.ceil(5 * math.sqrt(self.width)))
        nodes, weights = np.polynomial.legendre.leggauss(count)
        integral = np.zeros(kept.shape)
        for t, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
            factors = lost + kept * t
            integral += weight * factors.prod(axis=1, keepdims=True) / factors
        return alone + first * integral

    def by_size(self, score: Callable[[Array], Array]) -> Array:
        kept, lost, alone, first = (term.T for term in self.terms)
        sizes, none = np.zeros((self.width + 1, self.n_rows)), np.ones(self.n_rows)
        for k in range(self.width):
            sizes[1 : k + 2] = sizes[1 : k + 2] * lost[k] + sizes[: k + 1] * kept[k]
            sizes[1] += none * first[k]
            none = none * lost[k]
        sizes[1] += alone.sum(axis=0)
        return score(np.arange(self.width + 1)).astype(float) @ sizes

    def largest(self, count: int) -> Ranked:
        if self.width <= max(count + 2, 6):
            return Dense(self.family(), self.dense()).largest(count)
        cells = (2**count + count) * self.width
        check_cells(1, cells)
        parts = [self.take(rows)._largest(count) for rows in row_blocks(self.n_rows, cells)]
        sets, index = distinct_rows(np.concatenate([p[0] for p in parts]).reshape(-1, self.width))
        return Ranked(sets, index.reshape(-1, count), np.concatenate([p[1] for p in parts]))

    def arrays(self) -> dict[str, Any]:
        return {"support": self.support, "against": self.against}

    def _largest(self, count: int) -> tuple[Array, Array]:
        """The largest sets are singletons, or differ from the likeliest in its closest calls."""
        kept, lost, _, first = self.terms
        rows = np.arange(self.n_rows)[:, None, None]
        with np.errstate(divide="ignore"):
            margin = np.abs(self.against + np.log(lost))
        closest = np.argsort(margin, axis=1)[:, None, :count]
        flips = membership(np.arange(2**count), count)
        sets = np.repeat((kept >= lost)[:, None], len(flips), axis=1)
        sets[rows, np.arange(len(flips))[:, None], closest] ^= flips
        factors = np.where(sets, kept[:, None], lost[:, None])
        lead = sets.argmax(axis=2)[..., None]
        np.put_along_axis(factors, lead, first[rows, lead], axis=2)
        masses = np.where(sets.sum(axis=2) > 1, factors.prod(axis=2), -1)

        singletons = self.singletons()
        top = np.argsort(-singletons, axis=1)[:, :count]
        sets = np.concatenate([top[..., None] == np.arange(self.width), sets], axis=1)
        masses = np.column_stack([singletons[rows[..., 0], top], masses])
        order = np.argsort(-masses, axis=1, kind="stable")[:, :count]
        return sets[rows[..., 0], order], masses[rows[..., 0], order]

    def _each(self, on: Callable[[Array], Array], queries: Array) -> Array:
        return np.reshape([on(members) for members in queries], (len(queries), self.n_rows)).T

    def _all_kept(self, members: Array) -> Array:
        lead, *others = np.flatnonzero(members)
        return self.terms.first[:, lead] * self.terms.kept[:, others].prod(axis=1)

    def _none_kept(self, members: Array) -> Array:
        return self.terms.lost[:, members].prod(axis=1)

    def _single(self, members: Array) -> Array | float:
        return self.terms.alone[:, members.argmax()] if members.sum() == 1 else 0.0

    def _meeting(self, members: Array, outside: Array | float) -> Array:
        _, lost, alone, first = self.terms
        some = _any_kept(first[:, members], lost[:, members])
        return alone[:, members].sum(axis=1) + some * outside


def _before(factors: Array) -> Array:
    """The product of the columns to the left of each."""
    products = np.ones(factors.shape)
    np.cumprod(factors[:, :-1], axis=1, out=products[:, 1:])
    return products


def _any_kept(first: Array, lost: Array) -> Array:
    """1 - prod(1 - e), as a sum over which hypothesis is the first to be kept."""
    return np.einsum("ik,ik->i", first, _before(lost))
