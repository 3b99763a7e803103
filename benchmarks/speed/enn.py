"""The prototype network beside scikit-learn's network of the same size, and on two threads."""

import warnings
from collections.abc import Iterator

from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.harness import Figure, best_times, cost, speedup
from evframe_enn import EvidentialNetwork


def measure() -> Iterator[Figure]:
    X, y = make_blobs(200_000, 8, centers=4, cluster_std=6, random_state=0)
    one, two = (EvidentialNetwork(max_iter=30, random_state=0, n_jobs=n) for n in (1, 2))
    peer = MLPClassifier((12,), solver="lbfgs", max_iter=30, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = best_times(
            lambda: one.fit(X, y),
            lambda: two.fit(X, y),
            lambda: peer.fit(X, y),
            repeats=2,
            warm=False,
        )
    work = "Prototype network, 30 L-BFGS steps on 200,000 x 8, 12 prototypes"
    yield cost(f"{work}, against `MLPClassifier` with 12 units", fits[1], fits[2])
    yield speedup("The same, two threads against one", fits[1], fits[0], at_least=1.6)

    times = best_times(
        lambda: one.predict_mass(X), lambda: two.predict_mass(X), lambda: peer.predict_proba(X)
    )
    work = "Prototype network `predict_mass` on those rows"
    yield cost(f"{work}, against that `predict_proba`", times[1], times[2])
    yield speedup(f"{work}, two threads against one", times[1], times[0], at_least=1.6)
