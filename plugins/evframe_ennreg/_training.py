"""From standardised rows to a trained network, and to the penalties that suit them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import Bounds, minimize
from sklearn.cluster import KMeans

from evframe.learning import report_progress
from evframe_ennreg._network import Array, Network, Penalties

_MOST_ROWS = 20_000
_LADDERS = {"rho": (0.1, 1.0, 10.0), "eta": (0.3, 3.0, 30.0), "xi": (0.001, 0.01, 0.1)}
_LARGEST_LOG = 12
_LONGEST_REACH = 10
"""In radii of the data. Evidence that never faded could not be vacuous far from it."""


@dataclass(frozen=True, eq=False)
class Trainer:
    X: Array
    y: Array
    n_prototypes: int
    caution: float
    max_iter: int
    seed: int

    def trained(self, rows: Array, penalties: Penalties) -> tuple[Network, float, int]:
        """The network, its cost, and how many steps it took."""
        if len(rows) > _MOST_ROWS:
            rows = np.random.default_rng(self.seed).permutation(rows)[:_MOST_ROWS]
        X, y = self.X[rows], self.y[rows]
        start = _starting_point(X, y, self.n_prototypes, self.seed)

        def cost(values: Array) -> tuple[float, Array]:
            report_progress(0)
            value, gradient = start.shaped(values).cost(X, y, self.caution, penalties)
            return value, gradient.flat()

        options = {"maxiter": self.max_iter, "ftol": 1e-6}
        found = minimize(
            cost, start.flat(), jac=True, method="L-BFGS-B", bounds=_bounds(start), options=options
        )
        return start.shaped(found.x), float(found.fun), int(found.nit)

    def chosen(self, given: Mapping[str, float], fold: tuple[Array, Array] | None) -> Penalties:
        """Each that is not given climbs its ladder in turn, by the error on held-out rows."""
        best = Penalties(**{name: given.get(name, rungs[1]) for name, rungs in _LADDERS.items()})
        if fold is None:
            return best
        learnt, held = fold

        @cache
        def error(penalties: Penalties) -> float:
            mu = self.trained(learnt, penalties)[0].pooled(self.X[held]).mu
            return float(np.mean((mu - self.y[held]) ** 2))

        for name in (name for name in _LADDERS if name not in given):
            best = min((best._replace(**{name: rung}) for rung in _LADDERS[name]), key=error)
        return best


def _bounds(network: Network) -> Bounds:
    low, high = (network.shaped(np.full(len(network.flat()), end)) for end in (-np.inf, np.inf))
    low.gamma[:] = 1 / (_LONGEST_REACH * network.prototypes.shape[1] ** 0.5)
    low.log_sigma[:] = low.log_h[:] = -_LARGEST_LOG
    high.log_sigma[:] = high.log_h[:] = _LARGEST_LOG
    return Bounds(low.flat(), high.flat())


def _starting_point(X: Array, y: Array, count: int, seed: int) -> Network:
    """The paper's: a prototype for each cluster of k-means, with a flat line at its mean."""
    count = min(count, len(np.unique(X, axis=0)))
    labels = KMeans(count, n_init=3, random_state=seed).fit_predict(X)
    members = [labels == k for k in np.unique(labels)]
    centers = np.array([X[rows].mean(axis=0) for rows in members])
    reach = np.array(
        [X[rows].var(axis=0).sum() if rows.sum() > 1 else X.shape[1] for rows in members]
    )
    sigma = np.array([y[rows].std(ddof=1) if rows.sum() > 1 else 1 for rows in members])
    return Network(
        prototypes=centers,
        slopes=np.zeros(centers.shape),
        intercepts=np.array([y[rows].mean() for rows in members]),
        gamma=1 / np.sqrt(0.001 + reach),
        log_sigma=np.log(np.maximum(sigma, 0.05)),
        log_h=np.full(len(members), np.log(4)),
    )
