"""The clusters that EK-NNclus finds in public data. Each figure is the worst of ten seeds."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure, read_data
from evframe_eknnclus import EKNNClus

SEEDS = 10


def fits(data: Path, name: str, n_neighbors: int | str) -> tuple[list[int], list[float]]:
    X, y = read_data(data, name)
    models = [
        EKNNClus(random_state=seed).set_params(n_neighbors=n_neighbors) for seed in range(SEEDS)
    ]
    scores = [adjusted_rand_score(y, model.fit_predict(X)) for model in models]
    return [model.n_clusters_ for model in models], scores


def clusters(work: str, counts: list[int], true: int, least: int, most: int) -> Figure:
    worst = max(counts, key=lambda count: (not least <= count <= most, abs(count - true)))
    detail = f"{true} classes; {min(counts)} to {max(counts)} over {SEEDS} seeds"
    return Figure(f"EK-NNclus clusters, {work}", worst, at_least=least, at_most=most, detail=detail)


def measure(data: Path) -> Iterator[Figure]:
    counts, scores = fits(data, "s2", 150)
    yield clusters("s2, 150 neighbours", counts, 15, 15, 15)
    detail = f"the worst of {SEEDS} seeds; the best is {max(scores):.3f}"
    yield Figure("EK-NNclus ARI, s2, 150 neighbours", min(scores), at_least=0.95, detail=detail)
    yield clusters("s2, defaults", fits(data, "s2", "auto")[0], 15, 14, 18)
    yield clusters("fourclass, defaults", fits(data, "fourclass", "auto")[0], 4, 3, 5)
