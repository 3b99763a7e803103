"""Sums over supersets and their inverse, and the canonical decomposition that rests on them."""

from __future__ import annotations

import numpy as np

from evframe._errors import TooLargeError
from evframe.belief._sets import Array, MassTable, check_cells, mask_array
from evframe.belief.combining._conjunction import conjoin_weights

MAX_CLOSURE = 4096
MAX_DENSE_WIDTH = 22
_EPSILON = float(np.finfo(float).eps)


def superset_sums(values: Array, sign: float = 1.0) -> Array:
    """Over the power set (last axis): the sum of ``sign^|B - A| values[B]`` for B holding A."""
    sums = np.array(values, dtype=float, order="C")
    for k in range(sums.shape[-1].bit_length() - 1):
        halves = sums.reshape(-1, 2, 2**k)
        halves[:, 0] += sign * halves[:, 1]
    return sums


def subset_sums(values: Array) -> Array:
    return superset_sums(values[..., ::-1])[..., ::-1]


def mobius(sums: Array, noise: Array | float = 1.0) -> Array:
    """The inverse of ``superset_sums``, with rounding residue set to zero.

    Residue is judged against the terms that made each value, so a tiny true value survives.
    """
    steps = sums.shape[-1].bit_length() + 1
    return _cleaned(superset_sums(sums, -1.0), steps * noise * superset_sums(np.abs(sums)))


def _cleaned(values: Array, magnitude: Array) -> Array:
    return np.where(np.abs(values) > _EPSILON * magnitude, values, 0.0)


class Lattice:
    """A family that holds the given sets and the frame, and is closed under intersection.

    Masses and weights are zero outside it, so a wide frame with few focal sets stays cheap.
    """

    def __init__(self, masks: Array, width: int, n_rows: int) -> None:
        self.full = (1 << width) - 1
        closure = {self.full}
        limit = MAX_CLOSURE if width > MAX_DENSE_WIDTH else min(MAX_CLOSURE, 2 ** (width // 2 + 3))
        for mask in masks.tolist():
            closure |= {mask & other for other in closure}
            if len(closure) > limit:
                break
        self.above: Array | None = None
        if len(closure) <= limit:
            self.masks = mask_array(sorted(closure), width)
            self.above = (self.masks[:, None] & self.masks) == self.masks
        elif width <= MAX_DENSE_WIDTH:
            self.masks = np.arange(2**width)
        else:
            raise TooLargeError(
                f"These {len(masks):,} focal sets have more than {MAX_CLOSURE:,} intersections on "
                f"a frame of {width} labels. Shorten them with approximate(k), or coarsen."
            )
        check_cells(n_rows, len(self.masks))

    def spread(self, table: MassTable) -> Array:
        values = np.zeros((len(table.values), len(self.masks)))
        values[:, np.searchsorted(self.masks, table.masks)] = table.values
        return values

    def sums(self, values: Array) -> Array:
        return superset_sums(values) if self.above is None else values @ self.above

    def invert(self, sums: Array, noise: Array | float = 1.0) -> Array:
        if self.above is None:
            return mobius(sums, noise)
        values = sums.copy()
        for j in reversed(range(len(self.masks) - 1)):
            values[:, j] -= values[:, j + 1 :] @ self.above[j + 1 :, j]
        return _cleaned(values, 8 * noise * self.sums(np.abs(sums)))


def weights_of(table: MassTable, width: int) -> MassTable:
    """The weights of evidence W of a mass function with m(frame) > 0.

    They solve ln(q(A) / m(frame)) = sum of W(B) over B holding A, the frame aside.
    """
    lattice = Lattice(table.masks, width, len(table.values))
    commitment = lattice.sums(lattice.spread(table.without(lattice.full)))
    ignorance = table.column(lattice.full)[:, None]
    with np.errstate(over="ignore", divide="ignore"):
        ratio = commitment / ignorance
        logs = np.where(np.isinf(ratio), np.log(commitment) - np.log(ignorance), np.log1p(ratio))
    return MassTable(lattice.masks, lattice.invert(logs)).without(lattice.full).pruned()


def masses_of(weights: MassTable, width: int) -> MassTable:
    """The inverse of ``weights_of``."""
    masks, values = weights
    if not len(masks):
        return MassTable(mask_array([(1 << width) - 1], width), np.ones((len(values), 1)))
    if (values >= 0).all() and len(masks) <= MAX_CLOSURE:
        by_set = dict(zip(masks.tolist(), values.T, strict=True))
        return conjoin_weights(by_set, width).unnormalized()
    lattice = Lattice(masks, width, len(values))
    logs = lattice.sums(lattice.spread(weights))
    noise = 1 + np.abs(logs).max(axis=1, keepdims=True)
    masses = np.maximum(lattice.invert(np.exp(logs - logs[:, :1]), noise), 0)
    return MassTable(lattice.masks, masses / masses.sum(axis=1, keepdims=True))
