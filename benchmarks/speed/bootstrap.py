"""Bootstrap clustering beside a loop of scikit-learn's mixtures, and on two threads."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture

from benchmarks.harness import Figure, cost, speedup, take_turns
from evframe_bootstrap import BootstrapClustering


def plain_intervals(X: Any, n_resamples: int = 200) -> Any:
    """The intervals alone, without the masses that we also fit."""
    random = np.random.default_rng(0)
    whole = GaussianMixture(3, tol=1e-5, max_iter=1000, warm_start=True, random_state=0).fit(X)
    first, second = np.triu_indices(len(X), 1)
    probabilities = []
    for _ in range(n_resamples):
        refit = copy.deepcopy(whole).fit(X[random.integers(len(X), size=len(X))])
        posteriors = refit.predict_proba(X)
        probabilities.append((posteriors @ posteriors.T)[first, second])
    return np.quantile(probabilities, [0.05, 0.95], axis=0)


def measure() -> Iterator[Figure]:
    iris = load_iris().data
    fit = partial(BootstrapClustering(random_state=0).fit, iris)
    ours, peer = take_turns(fit, partial(plain_intervals, iris), repeats=3)
    work = "Bootstrap, Iris, 200 resamples, against warm-started GaussianMixture and np.quantile"
    yield cost(work, ours, peer, at_most=0.5)

    X, _ = make_blobs(4000, centers=[[0, 0], [0, 3], [3, 0]], random_state=0)
    fits = (partial(BootstrapClustering(random_state=0, n_jobs=k).fit, X) for k in (2, 1))
    yield speedup("Bootstrap, 4,000 x 2, whole fit, two threads against one", *take_turns(*fits))
