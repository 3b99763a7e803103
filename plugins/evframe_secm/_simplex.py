"""The masses of labelled rows, in NumPy: minimise ``sum_j a_j m_j^beta - g_j m_j`` for each row.

``costs`` holds each row's ``a``, and ``rewards[codes]`` its ``g``. The minimiser is
``m_j = (max(0, g_j + lambda) / (beta a_j))^(1 / (beta - 1))``. On a centre ``a_j`` is nearly 0,
and ``g_j + lambda`` would be lost to rounding. So ``lambda`` is written as ``rise - level``,
where ``level`` is a reward itself.
"""

from __future__ import annotations

import numpy as np

from evframe_secm._labels import Array

MOST_NEWTON_STEPS = 100


def exact(costs: Array, rewards: Array, codes: Array, beta: float) -> Array:
    """The minimiser on the simplex."""
    gains, slopes, exponent = rewards[codes], beta * costs, 1 / (beta - 1)
    gaps = gains - _lowest_level(gains, slopes, exponent, np.unique(rewards))
    active = gaps >= 0
    gaps = np.maximum(gaps, 0)
    if beta == 2:
        widths = active / slopes
        rise = (1 - (gaps * widths).sum(axis=1, keepdims=True)) / widths.sum(axis=1, keepdims=True)
        return _normalized((gaps + np.maximum(rise, 0)) * widths)
    # The log of the total mass is convex in the log of the rise. So Newton's steps never
    # overshoot, when they start from above: where one set would take all the mass.
    rise = np.where(active, slopes - gaps, np.inf).min(axis=1, keepdims=True)
    for _ in range(MOST_NEWTON_STEPS):
        heights = gaps + rise
        masses = (active * heights / slopes) ** exponent
        total = masses.sum(axis=1, keepdims=True)
        excess = np.log(np.maximum(total, 1))
        if excess.max(initial=0) < 1e-14 * max(exponent, 1):
            break
        slope = exponent * (masses * (rise / heights)).sum(axis=1, keepdims=True) / total
        rise = np.maximum(rise * np.exp(-excess / np.maximum(slope, 1e-300)), 1e-305)
    return _normalized(masses)


def heuristic(costs: Array, rewards: Array, codes: Array) -> Array:
    """For beta = 2: the minimiser without the bounds ``m >= 0``, then clipped and rescaled."""
    gains, widths = rewards[codes], 0.5 / costs
    gaps = gains - np.take_along_axis(gains, costs.argmin(axis=1)[:, None], axis=1)
    rise = (1 - (gaps * widths).sum(axis=1, keepdims=True)) / widths.sum(axis=1, keepdims=True)
    return _normalized(np.maximum(gaps + rise, 0) * widths)


def _lowest_level(gains: Array, slopes: Array, exponent: float, levels: Array) -> Array:
    """By bisection, each row's lowest level at which the masses still sum to less than 1."""
    low = np.zeros(len(gains), dtype=int)
    high = low + len(levels) - 1
    for _ in range((len(levels) - 1).bit_length()):
        middle = (low + high) // 2
        heights = np.minimum(np.maximum(gains - levels[middle, None], 0), slopes)
        fits = ((heights / slopes) ** exponent).sum(axis=1) < 1
        low, high = np.where(fits, low, middle + 1), np.where(fits, middle, high)
    return levels[high, None]


def _normalized(masses: Array) -> Array:
    return masses / masses.sum(axis=1, keepdims=True)
