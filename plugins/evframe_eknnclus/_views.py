"""Plots and views of a fitted clusterer."""

from __future__ import annotations

import numpy as np

from evframe.learning import NeighborIndex
from evframe.plots import Line, Listing, Plot
from evframe.plugin import Dataset
from evframe_eknnclus._evidence import neighbor_weights
from evframe_eknnclus.estimator import EKNNClus

_SYMMETRIZED = " The kept run did not settle, so it finished with neighbours heard both ways."


def energy_curves(estimator: EKNNClus) -> Plot:
    kept, *others = estimator.energy_curves_
    lines = [
        Line(np.arange(len(energies)), energies, "" if place else "Other runs", "neutral")
        for place, energies in enumerate(others)
    ]
    return Plot(
        "Energy of each run",
        [*lines, Line(np.arange(len(kept)), kept, "Kept run", color=0, marked=True)],
        x_label="Sweep",
        y_label="Energy",
        caption=(
            "The lower the energy, the more plausible the partition. If the runs end far apart, "
            "make more of them." + _SYMMETRIZED * estimator.symmetrized_
        ),
    )


def neighbors(estimator: EKNNClus, dataset: Dataset, row: int) -> Listing:
    """Which rows spoke about a row's cluster, and with what weight."""
    index = NeighborIndex(
        estimator.X_train_, estimator.metric, metric_params=estimator.metric_params
    )
    distances, (rows,) = index.query(dataset.X[[row]], estimator.n_neighbors_, exclude=[row])
    names, clusters = dataset.label_names, estimator.labels_[rows]
    caption = "Each neighbour's weight counts for its cluster, and the largest total wins."
    if estimator.symmetrized_:
        caption += " In this fit, the rows that have this one as a neighbour count too."
    return Listing(
        f"Neighbours of {dataset.row_names[row]}",
        {
            "Row": [dataset.row_names[neighbor] for neighbor in rows],
            "Cluster": [names[k] for k in clusters] if names else clusters,
            "Distance": distances[0],
            "Weight": neighbor_weights(distances, estimator.scale_, estimator.power)[0],
        },
        caption=caption,
        rows=rows,
    )
