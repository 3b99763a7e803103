"""The mixture of the whole table, and its refits on resampled rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.utils import gen_batches

from evframe.learning import report_progress
from evframe_bootstrap._mixtures import Array, CovarianceType, Fitted, Mixtures, fit_mixtures

FARTHEST = 1e12
"""Standard deviations at which a new row is held, so that its squares stay finite."""
SAME_LIKELIHOOD = 1e-9
"""Starts this close have found one mixture. The first is kept, so rounding renumbers nothing."""


class Scaling(NamedTuple):
    """Standardises the columns. A constant one has a scale of zero, and is left out."""

    center: Array
    scale: Array

    @classmethod
    def of(cls, X: Array, kind: CovarianceType) -> Scaling:
        center, varies = X.mean(axis=0), np.ptp(X, axis=0) > 0
        scale = np.where(varies, X.std(axis=0), 0)
        if kind == "spherical" and varies.any():  # one scale for all, or spheres would not be kept
            scale[varies] = np.sqrt(np.mean(scale[varies] ** 2))
        return cls(center, scale)

    def apply(self, X: Array) -> Array:
        used = self.scale > 0
        limit = FARTHEST * self.scale[used]
        return np.clip(X[:, used] - self.center[used], -limit, limit) / self.scale[used]

    def undo(self, Z: Array) -> Array:
        X, used = np.tile(self.center, (len(Z), 1)), self.scale > 0
        X[:, used] += Z * self.scale[used]
        return X


class EM(NamedTuple):
    """Standardised rows, and how mixtures are fitted to them."""

    Z: Array
    kind: CovarianceType
    max_iter: int
    tol: float

    def best_mixture(
        self, n_clusters: int, n_init: int, random: np.random.RandomState
    ) -> tuple[Mixtures, bool]:
        """The most likely mixture from k-means starts, and whether it converged.

        A component that collapses onto a few rows is likely for no good reason, so such a mixture
        is taken only if every start ends in one.
        """
        centers = np.array([self._k_means(n_clusters, random) for _ in range(n_init)])
        counts = np.ones((n_init, len(self.Z)), dtype=np.uint8)
        fitted = self._fit(counts, Mixtures.around(centers, self.kind))
        collapsed = self.collapsed(fitted.mixtures)
        scores = np.where(collapsed & ~collapsed.all(), -np.inf, fitted.log_likelihoods)
        best = int(np.argmax(scores >= scores.max() - SAME_LIKELIHOOD))
        return fitted.mixtures.take([best]), bool(fitted.converged[best])

    def resample(self, start: Mixtures, seeds: Array, n_jobs: int) -> tuple[Mixtures, Array]:
        """A refit from ``start`` for each seed, and whether each converged."""
        # Batches depend on the data alone, so that rounding never depends on the workers.
        size = 100 if len(self.Z) <= 500 else 50 if len(self.Z) <= 10_000 else 25
        batches = gen_batches(len(seeds), size)
        fits = Parallel(n_jobs=n_jobs, prefer="threads")(
            delayed(self._refit)(start, seeds[batch], batch.start) for batch in batches
        )
        converged = np.concatenate([fit.converged for fit in fits])
        parts = zip(*(fit.mixtures for fit in fits), strict=True)
        return Mixtures(*map(np.concatenate, parts)), converged

    def redundant_directions(self) -> int:
        """In how many directions the rows themselves have no spread."""
        start = Mixtures.around(np.zeros((1, 1, self.Z.shape[1])), self.kind)
        whole = fit_mixtures(self.Z, np.ones((1, len(self.Z))), start, self.kind, 1, 0)
        return int(whole.mixtures.flat_directions()[0, 0])

    def collapsed(self, mixtures: Mixtures) -> Array:
        """Which mixtures have a component that is empty, or that only the ridge holds open."""
        flat = mixtures.flat_directions() > self.redundant_directions()
        empty = mixtures.weights * len(self.Z) < 0.5
        return np.asarray((flat | empty).any(axis=1))

    def _k_means(self, n_clusters: int, random: np.random.RandomState) -> Array:
        report_progress(0)
        if n_clusters == 1:
            return np.zeros((1, self.Z.shape[1]))
        return KMeans(n_clusters, n_init=1, random_state=random).fit(self.Z).cluster_centers_

    def _refit(self, start: Mixtures, seeds: Array, n_before: int) -> Fitted:
        report_progress(n_before + 1)
        counts = np.array([draw_counts(len(self.Z), seed) for seed in seeds])
        return self._fit(counts, start.take([0] * len(seeds)))

    def _fit(self, counts: Array, starts: Mixtures) -> Fitted:
        return fit_mixtures(self.Z, counts, starts, self.kind, self.max_iter, self.tol)


def draw_counts(n_rows: int, seed: int) -> Array:
    """How often each row turns up in n draws with replacement."""
    drawn = np.random.default_rng(seed).integers(n_rows, size=n_rows)
    return np.bincount(drawn, minlength=n_rows).astype(np.uint16)
