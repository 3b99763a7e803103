"""Bootstrap clustering beside a loop of scikit-learn's mixtures, and on two threads."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns
from benchmarks.speed._threads import two_threads
from evframe.learning import PairwiseProblem
from evframe_bootstrap import BootstrapClustering
from evframe_bootstrap._intervals import intervals_along
from evframe_bootstrap._resampling import EM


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
    em, seeds = EM(scale(X), "full", max_iter=1000, tol=1e-5), np.arange(200)
    mixture, _ = em.best_mixture(3, 1, np.random.RandomState(0))
    posteriors = em.resample(mixture, seeds, 2)[0].posteriors(em.Z)
    intervals = partial(intervals_along, posteriors, confidence=0.9)
    forms = PairwiseProblem.forms([(0,), (1,), (2,)], "bel", "pl")
    model = BootstrapClustering(random_state=0).fit(X)
    loops: dict[str, Callable[[int], Any]] = {
        "resampling": partial(em.resample, mixture, seeds),
        "intervals": lambda k: PairwiseProblem(forms, intervals, len(X), n_partners=100, n_jobs=k),
        "new rows": lambda k: model.set_params(n_jobs=k).predict_mass(X),
    }
    with threadpool_limits(1):
        figures = [two_threads(f"Bootstrap, 4,000 x 2, {name}", loops[name]) for name in loops]
        fits = (partial(copy.copy(model).set_params(n_jobs=k).fit, X) for k in (2, 1))
        two, one = take_turns(*fits, warm=False)  # its sweeps over the masses are sequential
    yield from figures
    yield speedup("Bootstrap, 4,000 x 2, whole fit, two threads against one", two, one)
