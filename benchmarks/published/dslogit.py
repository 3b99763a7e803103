"""DS-logit on three Gaussians, where the least possible error is known, and on public data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import multivariate_normal
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Figure, read_data
from evframe.learning import set_scores
from evframe_dslogit import DSLogit
from evframe_dslogit._examples import GAUSSIANS, three_gaussians

MODELS: dict[str, dict[str, Any]] = {
    "logistic regression": {},
    "linear machine": {"model": "svm"},
    "radial network": {"model": "rbf"},
    "20-10 network": {"hidden_layers": (20, 10)},
}


def sample(per_class: int, seed: int) -> tuple[Any, Any]:
    table = three_gaussians(per_class, seed)
    return np.column_stack([table["x"], table["y"]]), table["class"]


def gaussians() -> Iterator[Figure]:
    X, y = sample(10_000, seed=100)
    densities = [multivariate_normal(*moments).pdf(X) for moments in GAUSSIANS.values()]
    bayes = np.mean(np.array(list(GAUSSIANS))[np.argmax(densities, axis=0)] != y)
    models = [
        DSLogit(hidden_layers=(20, 10), random_state=s).fit(*sample(300, s)) for s in range(5)
    ]
    work = "DS-logit, 20-10 network on three Gaussians, 5 seeds"
    error = 1 - np.mean([model.score(X, y) for model in models])
    yield Figure(f"{work}: held-out error", error, detail=f"Bayes' rule: {bayes:.3f}")
    coverage, size, *_ = np.mean([set_scores(y, m.predict_mass(X)) for m in models], axis=0)
    yield Figure(
        f"{work}: error of interval dominance", 1 - coverage, detail=f"{size:.2f} classes a row"
    )
    gap = max(
        np.abs(m.predict_mass(X).plausibility_transform() - m.estimator_.predict_proba(X)).max()
        for m in models
    )
    yield Figure(f"{work}: normalised plausibility less probability", gap, at_most=1e-10)


def measure(data: Path) -> Iterator[Figure]:
    yield from gaussians()
    X, y = read_data(data, "ionosphere")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, parameters in MODELS.items():
        model = make_pipeline(StandardScaler(), DSLogit(random_state=0, **parameters))
        error = 1 - cross_val_score(model, X, y, cv=folds).mean()
        yield Figure(f"DS-logit, {name}: five-fold error on ionosphere, standardised", error)
