"""The prototype network's two passes: beside NumPy and a peer, and on two threads."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from types import ModuleType

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns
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
    network, counts = network_of(model), np.ones(len(X))

    def gradient(n_jobs: int, twin: ModuleType = _kernels) -> None:
        RowBlocks(X, n_jobs=n_jobs).beside(y, counts).sum(twin.error_and_gradient, network)

    work = "Prototype network, error and gradient"
    with threadpool_limits(1, "blas"):
        times = take_turns(partial(gradient, 1), partial(gradient, 1, _network))
        threads = take_turns(partial(gradient, 2), partial(gradient, 1))
    yield speedup(f"{work}, 500,000 x 8, 12 prototypes, one thread, against NumPy", *times)
    yield speedup(f"{work}, two threads against one", *threads)

    work = "Prototype network `predict_mass`"
    (ours,), (baseline,) = (  # not in turns, since the peer leaves BLAS threads spinning
        take_turns(partial(judge, X)) for judge in (model.predict_mass, peer.predict_proba)
    )
    yield cost(f"{work} on those rows, against `MLPClassifier` with 12 units", ours, baseline)
    threads = take_turns(
        *(partial(copy(model).set_params(n_jobs=k).predict_mass, X) for k in (2, 1))
    )
    yield speedup(f"{work}, two threads against one", *threads)
