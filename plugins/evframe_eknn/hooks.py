"""What the plugin contributes. Nothing here imports the estimator."""

from collections.abc import Iterable
from typing import Any

from evframe.plots import Plot
from evframe.plugin import Algorithm, Dataset, DatasetSource, Input, View, hookimpl
from evframe_eknn import _examples, _views


@hookimpl
def evframe_algorithms() -> Iterable[Algorithm]:
    yield Algorithm(
        name="eknn",
        title="Evidential nearest neighbours",
        task="classification",
        estimator="evframe_eknn.estimator:EKNN",
        summary=(
            "Classifies a row by the known rows nearest to it, trusting each less the farther it "
            "is, and says so when none is near. Choose it when classes have irregular shapes, or "
            "when some labels are doubtful."
        ),
        citation=(
            "T. Denoeux. A k-nearest neighbor classification rule based on Dempster-Shafer "
            "theory. IEEE Transactions on Systems, Man and Cybernetics 25(5), 1995."
        ),
        recommended={"n_neighbors": 10},
        order=80,
        inputs=(
            Input("dissimilarities", "X", when={"metric": "precomputed"}),
            Input("soft_labels", "soft_labels", title="Doubtful labels"),
        ),
        views=(View("neighbors", "Neighbours", "evframe_eknn._views:neighbors", takes="row"),),
    )


@hookimpl
def evframe_datasets() -> Iterable[DatasetSource]:
    yield DatasetSource(
        "two-moons",
        "Two moons",
        _examples.two_moons,
        summary=(
            "Two curved classes that no straight line can part: see how the answer turns to "
            "'either' away from both moons, where no neighbour is near."
        ),
        algorithm="eknn",
        parameters={"n_neighbors": 9, "gamma": 10},
        target="moon",
    )
    yield DatasetSource(
        "noisy-wine",
        "Wine with 20 useless columns",
        _examples.noisy_wine,
        summary=(
            "Thirteen measurements of wine among twenty columns of noise: see which ones the "
            "learnt distance keeps, then compare its score with the Euclidean distance's."
        ),
        algorithm="eknn",
        parameters={"metric": "learn", "n_components": 2},
        target="cultivar",
    )


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> Iterable[Plot]:
    if result.algorithm != "eknn":
        return
    yield _views.error_against_k(estimator)
    if estimator.components_ is not None:
        yield _views.column_weights(estimator, dataset)
