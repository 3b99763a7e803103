"""What the plugin offers. Listing plugins imports this file, so it imports no solver."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evframe import MassFunction
from evframe.plots import Plot, Points
from evframe.plugin import Algorithm, CombinationRule, Dataset, DatasetSource, hookimpl


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm("bands", "Bands", "clustering", "evframe_bands.estimator:Bands"),
        Algorithm(
            "tallies",
            "Tallies of categories",
            "classification",
            "evframe_bands.tallies:Tallies",
            recommended={"caution": 5.0},
        ),
    ]


@hookimpl
def evframe_combination_rules() -> list[CombinationRule]:
    def most_precise(sources: Sequence[MassFunction]) -> MassFunction:
        return min(sources, key=MassFunction.nonspecificity)

    return [CombinationRule("most_precise", "Trust the most precise source", most_precise)]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    def load() -> dict[str, Any]:
        height = np.random.default_rng(0).normal(170, 9, 200)
        return {"height": height, "reach": height + np.random.default_rng(1).normal(0, 4, 200)}

    summary = "The ambiguous rows lie along the edges of the bands."
    return [DatasetSource("heights", "Heights", load, summary=summary, algorithm="bands")]


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> list[Plot]:
    if result.algorithm != "bands":
        return []
    rows = np.arange(len(dataset.X))
    doubt = Points(dataset.X[:, 0], result.masses.nonspecificity(), rows=rows)
    return [Plot("Doubt along the bands", [doubt], dataset.feature_names[0], "bits")]
