"""What the DS-logit plugin offers."""

from typing import Any

from evframe.plots import Plot
from evframe.plugin import Algorithm, Dataset, DatasetSource, View, hookimpl
from evframe_dslogit import _examples

_VIEWS = "evframe_dslogit._views"


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="dslogit",
            title="DS-logit",
            task="classification",
            estimator="evframe_dslogit.estimator:DSLogit",
            summary=(
                "Reads logistic regression or a neural network as evidence that each feature gives "
                "for or against each class. Choose it for large tables, or to see why a row got "
                "its class."
            ),
            citation=(
                "T. Denoeux. Logistic regression, neural networks and Dempster-Shafer theory: a "
                "new perspective. Knowledge-Based Systems 176:54-67, 2019."
            ),
            views=[
                View("explanation", "Evidence for this row", f"{_VIEWS}:explain_row", takes="row"),
                View("conflict", "Conflict, row by row", f"{_VIEWS}:list_doubts"),
                View("conflict-map", "Map of conflict", f"{_VIEWS}:map_conflict", takes="grid"),
                View("unit-map", "Map of one unit's evidence", f"{_VIEWS}:map_unit", takes="grid"),
            ],
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "three-gaussians",
            "Three overlapping clouds",
            _examples.three_gaussians,
            summary=(
                "A small neural network learns three classes that overlap. See where it answers "
                "with two or three classes, and what one hidden unit adds."
            ),
            algorithm="dslogit",
            parameters={"hidden_layers": [20, 10]},
            target="class",
        ),
        DatasetSource(
            "breast-cancer-evidence",
            "Breast cancer measurements",
            _examples.breast_cancer,
            summary="Select a row to see which measurements speak for and against its diagnosis.",
            algorithm="dslogit",
            target="diagnosis",
        ),
        DatasetSource(
            "two-rings",
            "Two rings",
            _examples.two_rings,
            summary=(
                "A radial basis function network separates two rings. Its evidence fades away "
                "from the rows that it has seen."
            ),
            algorithm="dslogit",
            parameters={"model": "rbf"},
            target="ring",
        ),
    ]


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> list[Plot]:
    if result.algorithm != "dslogit":
        return []
    from evframe_dslogit._views import plot_doubts

    return [plot_doubts(estimator, dataset)]
