"""What the bootstrap plugin contributes."""

from collections.abc import Iterator
from typing import Any

from evframe.plots import Plot
from evframe.plugin import Algorithm, Dataset, DatasetSource, View, hookimpl
from evframe_bootstrap._examples import three_orchards


@hookimpl
def evframe_algorithms() -> Iterator[Algorithm]:
    yield Algorithm(
        name="bootstrap",
        title="Bootstrap clustering",
        task="clustering",
        estimator="evframe_bootstrap.estimator:BootstrapClustering",
        recommended={"covariance_type": "spherical"},
        summary=(
            "Fits bell-shaped groups again and again to redrawn rows, and reports how much the "
            "answer moves. Choose it when the doubt must have a stated confidence level."
        ),
        citation=(
            "T. Denœux. Calibrated model-based evidential clustering using bootstrapping. "
            "arXiv:1912.06137, 2019."
        ),
        views=[
            View(
                "pair",
                "Bootstrap distribution of a pair",
                "evframe_bootstrap._views:pair_distribution",
                takes="pair",
            )
        ],
    )


@hookimpl
def evframe_datasets() -> Iterator[DatasetSource]:
    yield DatasetSource(
        "three-orchards",
        "Apples from three orchards",
        three_orchards,
        summary=(
            "Made-up apples whose orchards overlap. Select one near a border and one far from it, "
            "and see how the chance that they grew together varies from resample to resample."
        ),
        algorithm="bootstrap",
        parameters={"n_clusters": 3, "covariance_type": "tied"},
        target="orchard",
        id="apple",
    )


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> Iterator[Plot]:
    if result.algorithm == "bootstrap" and len(dataset.X) > 1:
        from evframe_bootstrap._views import calibration

        yield calibration(estimator)
