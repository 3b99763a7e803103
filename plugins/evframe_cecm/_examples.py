"""Example tables."""

from typing import Any

import numpy as np

FLOWERS_PER_SPECIES = 50


def iris() -> dict[str, Any]:
    """Fisher's iris flowers, in the order of their species."""
    from sklearn.datasets import load_iris

    flowers = load_iris()
    columns = dict(zip(flowers.feature_names, flowers.data.T, strict=True))
    return {**columns, "species": flowers.target_names[flowers.target].tolist()}


def iris_pairs() -> dict[str, list[tuple[int, int]]]:
    """Fifty random pairs among the two species that overlap, judged by their true species."""
    rows = FLOWERS_PER_SPECIES + np.random.default_rng(0).permutation(2 * FLOWERS_PER_SPECIES)
    pairs: dict[str, list[tuple[int, int]]] = {"must_link": [], "cannot_link": []}
    for i, j in rows.reshape(-1, 2).tolist():
        alike = i // FLOWERS_PER_SPECIES == j // FLOWERS_PER_SPECIES
        pairs["must_link" if alike else "cannot_link"].append((i, j))
    return pairs
