"""Bootstrap clustering: the reference objectives, Iris, and how often the intervals hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure
from evframe.learning import PairwiseProblem
from evframe_bootstrap import BootstrapClustering
from tests.support import reference

CENTERS = np.array([[0, 0], [0, 3], [3, 0]])


def reference_objectives() -> Iterator[Figure]:
    known = reference("bootstrap")
    bounds = np.stack([known["lower"], known["upper"]], axis=-1)
    for case in known["fits"]:
        forms = PairwiseProblem.forms(case["focal"], "bel", "pl")
        problem = PairwiseProblem(forms, lambda i, j: bounds[i, j], len(bounds))
        start = PairwiseProblem.start(case["focal"], np.eye(3)[known["y"]])
        yield Figure(
            f"Bootstrap objective from evclust's intervals, focal sets '{case['focal_type']}'",
            problem.solve(start, tol=BootstrapClustering().tol).objective,
            at_most=case["objective_polished"] * (1 + 1e-3),
            detail=f"evclust {case['objective']:.4f}; polished {case['objective_polished']:.4f}",
        )


def coverage(seed: int, shape: Any, n_rows: int = 300) -> tuple[float, float]:
    """The share of pairs whose true probability lies in the interval, and in [Bel, Pl]."""
    random = np.random.default_rng(seed)
    X = random.normal(CENTERS[random.integers(3, size=n_rows)])
    posteriors = softmax(-cdist(X, CENTERS, "sqeuclidean") / 2, axis=1)
    pairs = np.transpose(np.triu_indices(n_rows, 1))
    truth = (posteriors @ posteriors.T)[*pairs.T]
    model = BootstrapClustering(covariance_type=shape, random_state=seed).fit(X)
    (lower, upper), evidence = model.confidence_intervals(pairs), model.partition_.pairwise(pairs)
    in_interval = np.mean((lower <= truth) & (truth <= upper))
    return in_interval, np.mean((evidence.bel <= truth) & (truth <= evidence.pl))


def measure(data: Path) -> Iterator[Figure]:
    yield from reference_objectives()
    X, y = load_iris(return_X_y=True)
    fits = [BootstrapClustering(random_state=seed).fit(X) for seed in range(10)]
    worst = min(adjusted_rand_score(y, model.labels_) for model in fits)
    yield Figure("Bootstrap, Iris at the defaults, least ARI of 10 seeds", worst, at_least=0.88)
    for shape in ("full", "spherical"):
        shares = np.array([coverage(seed, shape) for seed in range(25)])
        for name, column in zip(("the intervals", "[Bel, Pl]"), shares.T, strict=True):
            yield Figure(
                f"Bootstrap, {shape} covariances, mean coverage of {name} on 25 data sets",
                column.mean(),
                at_least=0.82,
                at_most=0.97,
                detail=f"nominal 0.90; standard deviation {column.std(ddof=1):.2f}",
            )
