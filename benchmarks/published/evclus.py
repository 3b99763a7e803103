"""EVCLUS: the reference stress, and the classes of public data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.harness import Figure, read_data
from evframe_evclus import EVCLUS
from tests.support import reference


def least_ari(X: Any, y: Any, **options: Any) -> float:
    fits = (EVCLUS(len(set(y)), random_state=seed, **options).fit(X) for seed in range(5))
    return min(adjusted_rand_score(y, model.labels_) for model in fits)


def measure(data: Path) -> Iterator[Figure]:
    known = reference("later")["kevclus"]
    for case in known["cases"]:
        options = {"metric": "precomputed", "d0": known["d0"], "focal_sets": case["focal"]}
        stress = EVCLUS(**options, random_state=0).fit(known["D"]).objective_
        yield Figure(
            f"EVCLUS stress on evclust's example, {len(case['focal'])} focal sets",
            stress,
            at_most=case["stress"] * (1 + 1e-6),
            detail=f"{stress:.9f}; evclust {case['stress']:.9f}",
        )
    protein, (wine, cultivars) = read_data(data, "protein"), load_wine(return_X_y=True)
    yield Figure(
        "EVCLUS, protein, least ARI of 5 seeds",
        least_ari(*protein, metric="precomputed"),
        at_least=0.95,
        detail="the factor 1.1 in the default d0 was chosen on these data",
    )
    sampled = least_ari(*protein, metric="precomputed", n_partners=40)
    yield Figure("EVCLUS, protein, 40 partners a row, least ARI of 5 seeds", sampled)
    s2, groups = read_data(data, "s2")
    for d0 in ("auto", 0.7):
        labels = EVCLUS(15, d0=d0, random_state=0).fit_predict(s2)
        yield Figure(
            f"EVCLUS, s2, 15 clusters, d0 = {d0}, ARI", adjusted_rand_score(groups, labels)
        )
    fourclass = read_data(data, "fourclass")
    yield Figure("EVCLUS, fourclass, least ARI of 5 seeds", least_ari(*fourclass))
    yield Figure(
        "EVCLUS, standardised Wine, least ARI of 5 seeds", least_ari(scale(wine), cultivars)
    )
