"""The prototype network's two passes: beside NumPy and a peer, and on two threads."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns, two_threads
from evframe.learning import RowBlocks
from evframe_enn import EvidentialNetwork, _kernels, _network
from evframe_enn.estimator import network_of


def measure() -> Iterator[Figure]:
    X, y = make_blobs(500_000, 8, centers=4, cluster_std=6, random_state=0)
    X = scale(X)
    model = EvidentialNetwork(random_state=0).fit(X[:2000], y[:2000])
    peer = MLPClassifier((12,), random_state=0).partial_fit(
        X[:2000], y[:2000], classes=np.unique(y)
    )
    network, (alone, paired) = network_of(model), (RowBlocks(X, n_jobs=n).beside(y) for n in (1, 2))

    with threadpool_limits(1, "blas"):
        one, two = take_turns(
            lambda: alone.sum(_kernels.error_and_gradient, network),
            lambda: paired.sum(_kernels.error_and_gradient, network),
            repeats=31,
        )
        (plain,) = take_turns(
            lambda: alone.sum(_network.error_and_gradient, network), repeats=1, warm=False
        )
    work = "Prototype network, error and gradient"
    yield speedup(f"{work}, 500,000 x 8, 12 prototypes, one thread, against NumPy", one, plain)
    yield two_threads(work, two, one)

    one, two = take_turns(
        lambda: model.set_params(n_jobs=1).predict_mass(X),
        lambda: model.set_params(n_jobs=2).predict_mass(X),
        repeats=31,
    )
    (baseline,) = take_turns(lambda: peer.predict_proba(X))
    work = "Prototype network `predict_mass`"
    yield cost(f"{work} on those rows, against `MLPClassifier` with 12 units", two, baseline)
    yield two_threads(work, two, one)
