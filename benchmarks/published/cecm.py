"""CECM on Iris, with the 100 pairs that the R package evclust was given."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure
from evframe_cecm import CECM
from tests.support import reference


def measure(data: Path) -> Iterator[Figure]:
    (X, y), known = load_iris(return_X_y=True), reference("later")["cecm"]
    pairs = {name: known[name] for name in ("must_link", "cannot_link")}
    for case in known["cases"]:
        settings: dict[str, Any] = {
            "evclust's start and delta": {"init": known["g0"], "delta": case["delta"]},
            "the defaults": {"random_state": 0},
        }
        for name, options in settings.items():
            labels = CECM(metric=case["metric"], **options).fit_predict(X, **pairs)
            yield Figure(
                f"CECM, Iris, 100 pairs, {case['metric']}, {name}, ARI",
                adjusted_rand_score(y, labels),
                at_least=case["ari"] - 0.04,
                detail=f"evclust {case['ari']:.3f}",
            )
