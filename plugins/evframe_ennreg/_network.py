"""The network's output, its cost, and the cost's gradient."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_LEAST_VARIANCE = 1e-8


class Penalties(NamedTuple):
    xi: float
    """On the precisions. It switches prototypes off."""
    rho: float
    """On the scales. It makes the model one straight line."""
    eta: float
    """On how far the prototypes' slopes differ. The paper has none."""


class Pooled(NamedTuple):
    """For each row: its GRFN, and for each prototype what went into that."""

    mu: Array
    variance: Array
    log_h: Array
    weights: Array
    lines: Array
    squares: Array


class Network(NamedTuple):
    """Prototype k lends GRFN(slopes_k . x + intercepts_k, sigma_k, h_k exp(-gamma_k^2 d_k^2))."""

    prototypes: Array
    slopes: Array
    intercepts: Array
    gamma: Array
    log_sigma: Array
    log_h: Array

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])

    def shaped(self, values: Array) -> Network:
        parts = np.split(values, np.cumsum([part.size for part in self])[:-1])
        return Network(*(part.reshape(own.shape) for part, own in zip(parts, self, strict=True)))

    def pooled(self, X: Array) -> Pooled:
        squares = (X**2).sum(axis=1, keepdims=True) - 2 * X @ self.prototypes.T
        squares = np.maximum(squares + (self.prototypes**2).sum(axis=1), 0)
        logs = self.log_h - self.gamma**2 * squares
        highest = logs.max(axis=1)
        weights = np.exp(np.maximum(logs - highest[:, None], -300))
        total = weights.sum(axis=1)
        weights /= total[:, None]
        lines = X @ self.slopes.T + self.intercepts
        mu, variance = (weights * lines).sum(axis=1), weights**2 @ np.exp(2 * self.log_sigma)
        return Pooled(mu, variance, highest + np.log(total), weights, lines, squares)

    def cost(
        self, X: Array, y: Array, caution: float, penalties: Penalties
    ) -> tuple[float, Network]:
        """The paper's cost, as its tolerance goes to 0 and up to a constant; and its gradient."""
        out, (xi, rho, eta), count = self.pooled(X), penalties, len(self.gamma)
        loss, by_mu, by_variance, by_log_h = _loss(out, y, 1 - caution)
        w, variances = out.weights, np.exp(2 * self.log_sigma)
        by_line = by_mu[:, None] * w
        by_log_sigma = 2 * by_variance[:, None] * w**2 * variances
        by_log = by_line * (out.lines - out.mu[:, None]) + by_log_sigma
        by_log += (by_log_h - 2 * by_variance * out.variance)[:, None] * w
        pulls = by_log.T @ X - by_log.sum(axis=0)[:, None] * self.prototypes
        h, strays = np.exp(self.log_h), self.slopes - self.slopes.mean(axis=0)
        penalty = xi * h.sum() + rho * self.gamma @ self.gamma + eta * (strays**2).sum()
        return loss + penalty / count, Network(
            prototypes=2 * self.gamma[:, None] ** 2 * pulls,
            slopes=by_line.T @ X + 2 * eta * strays / count,
            intercepts=by_line.sum(axis=0),
            gamma=2 * self.gamma * (rho / count - (by_log * out.squares).sum(axis=0)),
            log_sigma=by_log_sigma.sum(axis=0),
            log_h=by_log.sum(axis=0) + xi * h / count,
        )


def _loss(out: Pooled, y: Array, weight: float) -> tuple[float, Array, Array, Array]:
    """The mean loss, and its slopes by each row's mu, variance and log precision.

    ``weight`` is that of the surrogate of belief, and the rest is that of plausibility.
    """
    v, r = out.variance + _LEAST_VARIANCE, y - out.mu
    log_u = out.log_h + np.log(v)
    log_1_plus_u = np.logaddexp(0, log_u)
    share = np.exp(log_u - log_1_plus_u)  # u / (1 + u)
    g = share / v
    of_belief = (np.log(2 * np.pi * v) + r**2 / v) / 2 + log_1_plus_u - log_u
    of_plausibility = (log_1_plus_u + g * r**2) / 2
    by_mu = -r * (weight / v + (1 - weight) * g)
    by_v = weight * (share - (1 + r**2 / v) / 2) / v + (1 - weight) * g * (1 - g * r**2) / 2
    by_log_h = weight * (share - 1) + (1 - weight) * (share + g * r**2 * (1 - share)) / 2
    loss = np.mean(weight * of_belief + (1 - weight) * of_plausibility)
    return float(loss), by_mu / len(y), by_v / len(y), by_log_h / len(y)
