"""The masses of a linked row, with the other rows fixed."""

from __future__ import annotations

import numpy as np

from evframe.learning import minimize_on_simplex
from evframe_cecm._links import Array


def best_masses(costs: Array, prices: Array, beta: float) -> Array:
    """For each row, the masses that minimise ``sum_j costs_j m_j ** beta + prices_j m_j``."""
    # The masses sum to 1, so this shift changes nothing, and small costs keep their digits.
    prices = prices - prices.min(axis=1, keepdims=True)
    if beta == 2:
        return minimize_on_simplex(2 * costs, prices, diagonal=True)
    return by_bisection(costs, prices, beta)


def by_bisection(costs: Array, prices: Array, beta: float) -> Array:
    """Find the level at which ``((level - prices) / (beta costs)) ** (1 / (beta - 1))`` sums to 1.

    The level may lie anywhere between 1e-300 and 1e300. Positive floats are ordered as their
    bits are, so halving the bits pins it between two neighbours in 63 steps. Even one such gap
    can move a mass far, so the masses on its two sides are blended.
    """
    slopes = beta * costs

    def masses_at(bits: Array) -> Array:
        return (np.clip(bits.view(float) - prices, 0, slopes) / slopes) ** (1 / (beta - 1))

    high = (2 * (prices + slopes).min(axis=1, keepdims=True)).view(np.int64)
    low = np.zeros_like(high)
    for _ in range(63):
        middle = low + (high - low) // 2
        enough = masses_at(middle).sum(axis=1, keepdims=True) >= 1
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    below, above = masses_at(low), masses_at(high)
    short, total = below.sum(axis=1, keepdims=True), above.sum(axis=1, keepdims=True)
    return below + (above - below) * (1 - short) / (total - short)
