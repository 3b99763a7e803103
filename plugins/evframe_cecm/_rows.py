"""The masses of a linked row, with the other rows fixed."""

from __future__ import annotations

import numpy as np

from evframe.learning import minimize_on_simplex
from evframe_cecm._links import Array

MOST_NEWTON_STEPS = 30


def best_masses(costs: Array, prices: Array, beta: float, compiled: bool = False) -> Array:
    """For each row, the masses that minimise ``sum_j costs_j m_j ** beta + prices_j m_j``."""
    # The masses sum to 1, so this shift changes nothing, and small costs keep their digits.
    prices = prices - prices.min(axis=1, keepdims=True)
    if beta == 2 and compiled:
        return minimize_on_simplex(2 * costs, prices, diagonal=True)
    if beta > 2:
        return by_bisection(costs, prices, beta)
    masses, left = by_newton(costs, prices, beta)
    if len(left):
        masses[left] = by_bisection(costs[left], prices[left], beta)
    return masses


def by_newton(costs: Array, prices: Array, beta: float) -> tuple[Array, Array]:
    """The masses for ``beta <= 2``, and the rows that rounding kept from settling.

    They are ``((level - prices) / (beta costs)) ** p`` with ``p = 1 / (beta - 1)``. The p-th root
    of their sum is a norm, so it is convex in the level and nearly straight: Newton's steps never
    overshoot from above, where one set would take all the mass. The level is measured from that
    set's price, which keeps its digits when the row lies on that set's centre.
    """
    p, left = 1 / (beta - 1), np.arange(len(costs))
    slopes, prices = np.ascontiguousarray(beta * costs.T), np.ascontiguousarray(prices.T)
    first = (prices + slopes).argmin(axis=0), left
    level, prices, masses = slopes[first], prices - prices[first], np.empty(costs.shape)
    for _ in range(MOST_NEWTON_STEPS):
        roots = np.minimum(np.maximum(level - prices, 0), slopes) / slopes
        rates = roots > 0 if beta == 2 else roots ** (p - 1)
        shares = rates * roots
        total = shares.sum(axis=0)
        settled = np.abs(total - 1) < 1e-14 * p
        masses[left[settled]] = (shares[:, settled] / total[settled]).T
        with np.errstate(divide="ignore", invalid="ignore"):  # such a row never settles
            level = level - (total - total ** (1 - 1 / p)) / (rates / slopes).sum(axis=0)
        left = left[~settled]
        if not len(left):
            break
        level, prices, slopes = (x.compress(~settled, axis=-1) for x in (level, prices, slopes))
    return masses, left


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
