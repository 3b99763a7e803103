"""The prototype network's error on held-out rows."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Figure, read_data
from evframe_enn import EvidentialNetwork


def measure(data: Path) -> Iterator[Figure]:
    for name, scaled, target in [
        ("ionosphere", False, 0.15),
        ("ionosphere", True, 0.15),
        ("glass", True, None),
        ("vehicles", True, None),
    ]:
        model = make_pipeline(
            StandardScaler() if scaled else None, EvidentialNetwork(random_state=0)
        )
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2 if target else 1, random_state=0)
        scaling = "standardised" if scaled else "unscaled"
        errors = 1 - cross_val_score(model, *read_data(data, name), cv=folds)
        yield Figure(
            f"Prototype network, five-fold error on {name}, {scaling}",
            errors.mean(),
            at_most=target,
            detail=f"{len(errors)} folds, from {errors.min():.2f} to {errors.max():.2f}",
        )
