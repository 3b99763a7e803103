"""EKNN against scikit-learn's plain neighbour search, on one thread each."""

from collections.abc import Iterator

from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Figure, cost, speedup, take_turns
from benchmarks.speed._threads import two_threads
from evframe_eknn import EKNN


def measure() -> Iterator[Figure]:
    X, y = make_blobs(70_000, 8, centers=5, cluster_std=4, random_state=0)
    train, new = (X[:50_000], y[:50_000]), X[50_000:]
    one, two, voting = EKNN(10, n_jobs=1), EKNN(10, n_jobs=2), KNeighborsClassifier(10)

    fit, fit_on_two, search = take_turns(
        lambda: one.fit(*train),
        lambda: two.fit(*train),
        lambda: voting.fit(*train).kneighbors(),
        repeats=1,
        warm=False,
    )
    yield cost(
        "EKNN fit, gamma learnt, 50,000 x 8, against the leave-one-out search", fit, search, 2
    )
    yield speedup("EKNN fit, two threads against one", fit_on_two, fit)

    judge, vote = take_turns(
        lambda: one.predict_mass(new),
        lambda: voting.predict_proba(new),
        repeats=5,
        warm=False,
    )
    yield cost("EKNN predict_mass, 20,000 rows, against KNeighborsClassifier", judge, vote, 1.3)
    yield two_threads("EKNN predict_mass", lambda k: (one, two)[k - 1].predict_mass(new))
