"""The Shepard diagram."""

from __future__ import annotations

import numpy as np

from evframe.plots import Line, Plot, Points
from evframe.plugin import Dataset
from evframe_evclus._dissimilarities import Dissimilarities, wanted_conflict
from evframe_evclus.estimator import EVCLUS

MOST_PAIRS = 3000


def shepard_diagram(estimator: EVCLUS, dataset: Dataset) -> Plot:
    """The conflict of pairs of anchors against the conflict that their dissimilarity asks for."""
    data = Dissimilarities(dataset.X, estimator.metric == "precomputed")
    anchors = estimator.anchor_rows_
    drawn = np.random.default_rng(0).integers(len(anchors), size=(MOST_PAIRS, 2))
    pairs = np.unique(np.sort(drawn[drawn[:, 0] != drawn[:, 1]]), axis=0)
    wanted = wanted_conflict(data.between(*anchors[pairs].T), estimator.d0_)
    found = 1 - estimator._anchor_partition().pairwise(pairs).pl
    ends = np.array([0.0, 1.0])
    return Plot(
        "Shepard diagram",
        [
            Points(wanted, found, "Pairs of rows", size=0.8),
            Line(ends, ends, "Perfect fit", color="ink", dashed=True),
        ],
        x_label="Dissimilarity, rescaled from 0 to 1",
        y_label="Conflict between the two rows",
        caption=(
            f"Each of the {len(pairs):,} points is a pair of rows. The nearer they lie to the "
            f"line, the better the clusters explain the data. Stress: {estimator.objective_:.3g}."
        ),
    )
