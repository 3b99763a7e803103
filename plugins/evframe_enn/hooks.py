"""What the evidential neural network plugin offers."""

from typing import Any

from evframe.plugin import Algorithm, DatasetSource, View, hookimpl

_VIEWS = "evframe_enn._views"


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="enn",
            title="Prototype network",
            task="classification",
            estimator="evframe_enn.estimator:EvidentialNetwork",
            summary=(
                "Learns a few typical rows for each class, and judges a row by how near it is to "
                "them. Choose it for a small, fast model that admits when a row is unlike any it "
                "has seen."
            ),
            citation=(
                "T. Denoeux. A neural network classifier based on Dempster-Shafer theory. IEEE "
                "Transactions on Systems, Man and Cybernetics A 30(2):131-150, 2000."
            ),
            recommended={"regularization": 1e-4, "tol": 1e-4},
            views=[
                View("explanation", "Evidence for this row", f"{_VIEWS}:explain_row", takes="row"),
                View("prototypes", "Prototypes", f"{_VIEWS}:list_prototypes"),
            ],
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "iris-prototypes",
            "Iris petals and their prototypes",
            _iris_petals,
            summary=(
                "Nine prototypes tell three species apart by their petals. See how the map of "
                "ignorance rises away from the flowers."
            ),
            algorithm="enn",
            target="species",
        )
    ]


def _iris_petals() -> dict[str, Any]:
    from sklearn.datasets import load_iris

    iris = load_iris()
    length, width = iris.data.T[2:]
    species = iris.target_names[iris.target]
    return {"petal length (cm)": length, "petal width (cm)": width, "species": species}
