"""What the prototypes are, and which of them speak about a row."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from evframe.plots import Listing
from evframe.plugin import Dataset
from evframe_enn._network import activations
from evframe_enn.estimator import EvidentialNetwork, network_of

_MOST_PROTOTYPES = 10


def explain_row(estimator: EvidentialNetwork, dataset: Dataset, row: int) -> Listing:
    """The prototypes that lend the most mass to a row."""
    x = dataset.X[[row]]
    lent = activations(network_of(estimator), x)[0]
    top = np.argsort(-lent, kind="stable")[:_MOST_PROTOTYPES]
    memberships = estimator.memberships_[top]
    columns: dict[str, Any] = {
        "Prototype": top,
        "Class": _class_names(estimator, dataset)[memberships.argmax(axis=1)],
        "Distance": cdist(x, estimator.prototypes_[top])[0],
        "Support": lent[top] * memberships.max(axis=1),
    }
    caption = "Support, from 0 to 1, is the mass that a prototype lends to its main class."
    return Listing(f"Prototypes near row {dataset.row_names[row]}", columns, caption)


def list_prototypes(estimator: EvidentialNetwork, dataset: Dataset) -> Listing:
    """Each prototype, with the training row that is most like it."""
    X = dataset.X[dataset.training_rows]
    closest = [cdist(X, prototype[None]).argmin() for prototype in estimator.prototypes_]
    rows = dataset.training_rows[closest]
    columns: dict[str, Any] = {
        "Prototype": np.arange(len(rows)),
        "Class": _class_names(estimator, dataset)[estimator.memberships_.argmax(axis=1)],
        "Share": estimator.memberships_.max(axis=1),
        "Strength": estimator.alpha_,
        "Reach": np.sqrt(np.log(2) / estimator.gamma_),
        "Closest row": [dataset.row_names[row] for row in rows],
    }
    caption = (
        "Strength is the mass that a prototype commits close by, and share is the part of it that "
        "goes to its main class. At a distance of one reach, that mass is halved."
    )
    return Listing("Prototypes", columns, caption, rows)


def _class_names(estimator: EvidentialNetwork, dataset: Dataset) -> Any:
    return np.array(dataset.label_names or estimator.classes_)
