"""Which prototypes speak for a row."""

from __future__ import annotations

import numpy as np

from evframe.plots import Listing
from evframe.plugin import Dataset
from evframe_ennreg.estimator import ENNreg

_MOST_LINES, _LEAST_SAY = 8, 0.005


def explain_row(estimator: ENNreg, dataset: Dataset, row: int) -> Listing:
    """The prototypes with the most say, and the estimate that each one's line gives."""
    pooled = estimator._network.pooled(estimator._standardised(dataset.X[row : row + 1]))
    says, lines = pooled.weights[0], pooled.lines[0]
    shown = np.argsort(-says, kind="stable")[: min(_MOST_LINES, max((says >= _LEAST_SAY).sum(), 1))]
    columns = {
        "Prototype": (shown + 1).tolist(),
        "Say": [f"{say:.0%}" for say in says[shown]],
        "Its estimate": estimator._y_center + estimator._y_unit * lines[shown],
    }
    caption = "The nearer and the more precise a prototype is, the more say it has."
    return Listing(f"Evidence for row {dataset.row_names[row]}", columns, caption)
