"""Example tables."""

from typing import Any

import numpy as np


def partly_labeled_iris() -> dict[str, Any]:
    """Fisher's irises with a label on every fourth: some vague, and two wrong."""
    from sklearn.datasets import load_iris

    data = load_iris()
    species = data.target_names[data.target]
    labels = np.where(np.arange(len(species)) % 4 == 0, species, "").astype(object)
    labels[[72, 84, 124]] = "versicolor|virginica"
    labels[[8, 104]] = "virginica", "versicolor"
    columns = dict(zip(data.feature_names, data.data.T, strict=True))
    return {**columns, "given label": labels.tolist(), "species": species}
