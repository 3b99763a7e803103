"""What the pool plugin offers."""

from evframe.plugin import Algorithm, DatasetSource, View, hookimpl
from evframe_pool import _examples


def _views(module: str) -> list[View]:
    return [
        View("explanation", "What matters in this row", f"{module}:columns_on_row", takes="row"),
        View("opinions", "What each model says", f"{module}:members_on_row", takes="row"),
        View("columns", "Columns that matter", f"{module}:columns", in_summary=True),
        View("words", "Words that matter", f"{module}:words"),
        View("members", "The models in the pool", f"{module}:members", in_summary=True),
    ]


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="pool",
            title="Pool of models",
            task="classification",
            estimator="evframe_pool.estimator:EvidentialPool",
            summary=(
                "Asks several unlike models, and trusts each as far as it proved right on rows "
                "that it had not seen. Choose it first: it takes categories and blanks, and has "
                "nothing to tune."
            ),
            views=_views("evframe_pool._views"),
            recommended={"all_categories": True, "most_boosted_classes": 50},
            state_version=2,
            probabilistic=True,
            order=2,
        ),
        Algorithm(
            name="regpool",
            title="Pool of regressors",
            task="regression",
            estimator="evframe_pool.amounts.estimator:RegressionPool",
            summary=(
                "Blends trees, lines and a smooth surface, each as far as it proved right on rows "
                "that it had not seen. Choose it first: it takes categories, blanks and skewed "
                "amounts, and has nothing to tune."
            ),
            views=_views("evframe_pool.amounts._views"),
            order=2,
        ),
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "loans",
            "Loans and who repaid them",
            _examples.loans,
            summary=(
                "800 made-up loans, with amounts, categories and blanks. See which can be decided "
                "automatically, which need a person, and why."
            ),
            algorithm="pool",
            job=True,
            target="outcome",
            id="loan id",
        ),
        DatasetSource(
            "flats",
            "Flats and their rents",
            _examples.flats,
            summary=(
                "600 made-up flats. See what drives the rent, and for which flats the estimate is "
                "close enough to use."
            ),
            algorithm="regpool",
            job=True,
            target="rent",
            id="flat id",
        ),
    ]
