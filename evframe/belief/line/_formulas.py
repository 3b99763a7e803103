"""Belief and plausibility of intervals under a GRFN (Denoeux, 2023), on flat arrays.

With u = h sigma^2, the contour is pl(x) = exp(-(x - mu)^2 / (2 (sigma^2 + 1/h))) / sqrt(1 + u), and
t = sigma sqrt(1 + u). Both formulas are symmetric about mu, so an interval is first reflected to
lie mostly below it. Every difference of two values of Phi is then taken in the lower tail.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from evframe.belief._sets import Array

_BLOCK = 2**14  # so that the intermediate arrays stay in the cache
_CANCELLED = 1e-5
"""A belief this small beside the terms that it is the difference of has lost five digits."""
_NARROW = 1e-3
_REACH = 9.0
"""So many standard deviations on, a Gaussian is lost in rounding."""


def in_blocks(formula: Callable[..., Array], *arguments: Array) -> Array:
    arrays = np.broadcast_arrays(*arguments)
    flat, values = [array.reshape(-1) for array in arrays], np.empty(arrays[0].size)
    with np.errstate(all="ignore"):  # limits give 0/0 and the like, and are then set apart
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            values[block] = formula(*(array[block] for array in flat))
    return np.clip(values, 0, 1).reshape(arrays[0].shape)


def contour(mu: Array, sigma: Array, h: Array, x: Array) -> Array:
    is_known = (sigma == 0) & (h == np.inf)
    return np.where(h == 0, 1, np.where(is_known, x == mu, _contour(x - mu, sigma, h)))


def plausibility(mu: Array, sigma: Array, h: Array, a: Array, b: Array) -> Array:
    """Phi(b / sigma) - Phi(a / sigma) + pl(a) Phi(a / t) + pl(b) Phi(-b / t), with mu at 0."""
    from scipy.special import ndtr

    width, (a, b) = b - a, _reflected(a - mu, b - mu)
    t = sigma * np.sqrt(1 + h * sigma**2)
    inside = ndtr(b / sigma) - ndtr(a / sigma)
    w, z = width / sigma, (a + b) / (2 * sigma)
    if (narrow := w * (1 + np.abs(z)) < _NARROW).any():  # the midpoint rule, with its correction
        inside = np.where(narrow, w * _density(z) * (1 + w**2 * (z**2 - 1) / 24), inside)
    beside = _contour(a, sigma, h) * ndtr(a / t) + _contour(b, sigma, h) * ndtr(-b / t)
    values = inside + np.nan_to_num(beside)
    if (is_fixed := sigma == 0).any():
        values = np.where(is_fixed, np.where(b >= 0, 1, np.exp(-h * b**2 / 2)), values)
    return np.where(h == 0, 1, values)


def belief(mu: Array, sigma: Array, h: Array, a: Array, b: Array) -> Array:
    """The chance that the mode lies inside, less the plausibility of the nearer end if it does."""
    from scipy.special import ndtr

    r, (a, b) = (b - a) / 2, _reflected(a - mu, b - mu)
    u = h * sigma**2
    t, reach = sigma * np.sqrt(1 + u), r * (1 + u)
    near_a = _contour(a, sigma, h) * (ndtr((a + reach) / t) - ndtr(a / t))
    near_b = _contour(b, sigma, h) * (ndtr(b / t) - ndtr((b - reach) / t))
    below_b = ndtr(b / sigma)
    values = below_b - ndtr(a / sigma) - np.nan_to_num(near_a) - np.nan_to_num(near_b)
    is_regular = (sigma > 0) & (h > 0) & (r > 0)
    if len(lost := np.flatnonzero(is_regular & (values < _CANCELLED * below_b))):
        s, scaled = sigma[lost], u[lost]
        halves = (_half_belief(end[lost] / s, r[lost] / s, scaled) for end in (a, -b))
        values[lost] = sum(halves)
    if not is_regular.all():
        around_mu = np.where(h == np.inf, 1, -np.expm1(-h * b**2 / 2))
        is_fixed = (sigma == 0) & (h > 0) & (b >= 0)
        values = np.where(is_regular, values, np.where(is_fixed, around_mu, 0))
    return np.where((a == -np.inf) & (b == np.inf), 1, values)


def _reflected(a: Array, b: Array) -> tuple[Array, Array]:
    return np.minimum(a, -b), np.minimum(b, -a)


def _contour(x: Array, sigma: Array, h: Array) -> Array:
    return np.exp(-(x**2) / (2 * (sigma**2 + 1 / h))) / np.sqrt(1 + h * sigma**2)


def _density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


@cache
def _gauss_legendre() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(48)


def _half_belief(end: Array, r: Array, u: Array) -> Array:
    """The integral of phi(end + v) (1 - exp(-u v^2 / 2)) from 0 to r. No term is negative."""
    nodes, weights = _gauss_legendre()
    reach = np.hypot(np.clip(0, end, end + r), _REACH)
    start, stop = np.maximum(-reach - end, 0), np.minimum(reach - end, r)
    knee = np.clip(_REACH / np.sqrt(u), start, stop)  # past it, the second factor is 1
    total = np.zeros(len(end))
    for low, high in ((start, knee), (knee, stop)):
        rows = np.flatnonzero((high > low) & np.isfinite(end))
        length = (high - low)[rows]
        v = low[rows, None] + length[:, None] * (nodes + 1) / 2
        heights = _density(end[rows, None] + v) * -np.expm1(-u[rows, None] * v**2 / 2)
        total[rows] += length / 2 * np.einsum("ij,j->i", heights, weights)
    return total
