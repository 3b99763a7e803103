"""What the plugin contributes. Nothing here imports the estimator."""

from collections.abc import Iterable
from typing import Any

from evframe.plots import Plot
from evframe.plugin import Algorithm, Dataset, DatasetSource, Input, View, hookimpl
from evframe_eknnclus import _examples


@hookimpl
def evframe_algorithms() -> Iterable[Algorithm]:
    yield Algorithm(
        name="eknnclus",
        title="EK-NNclus",
        task="clustering",
        estimator="evframe_eknnclus.estimator:EKNNClus",
        summary=(
            "Lets each row join the cluster that its nearest rows support most, until none would "
            "move. Choose it when you do not know how many clusters there are, or have only the "
            "distances between rows."
        ),
        citation=(
            "T. Denoeux et al. EK-NNclus: a clustering procedure based on the evidential "
            "K-nearest neighbor rule. Knowledge-Based Systems 88, 2015."
        ),
        order=50,
        inputs=(Input("dissimilarities", "X", when={"metric": "precomputed"}),),
        views=(View("neighbors", "Neighbours", "evframe_eknnclus._views:neighbors", takes="row"),),
    )


@hookimpl
def evframe_datasets() -> Iterable[DatasetSource]:
    yield DatasetSource(
        "seven-villages",
        "Seven villages",
        _examples.seven_villages,
        summary=(
            "Houses on a map, in villages of several sizes: see the method find how many there "
            "are, then lower Neighbours and watch them split."
        ),
        algorithm="eknnclus",
        target="village",
    )


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> Iterable[Plot]:
    if result.algorithm == "eknnclus":
        from evframe_eknnclus._views import energy_curves

        yield energy_curves(estimator)
