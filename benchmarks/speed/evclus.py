"""EVCLUS beside scikit-learn's multidimensional scaling, and on two threads."""

from collections.abc import Iterator
from functools import partial

from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.manifold import smacof
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns
from evframe_evclus import EVCLUS


def measure() -> Iterator[Figure]:
    X, _ = make_blobs(50_000, 8, centers=4, cluster_std=3, random_state=0)
    D = cdist(X[:500], X[:500])
    with threadpool_limits(1):
        ours, peer = take_turns(
            partial(EVCLUS(4, metric="precomputed", random_state=0, n_jobs=1).fit, D),
            partial(smacof, D, n_init=1, random_state=0),
            repeats=3,
        )
    yield cost("EVCLUS, 500 x 500, 10 starts, against one of SMACOF, one thread", ours, peer)

    models = {k: EVCLUS(4, random_state=0, n_jobs=k) for k in (2, 1)}
    times = take_turns(*(partial(models[k].fit, X) for k in models), repeats=3, warm=False)
    yield speedup("EVCLUS, 50,000 x 8, whole fit, two threads against one", *times)
