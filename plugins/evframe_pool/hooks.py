"""What the pool plugin offers."""

from evframe.plugin import Algorithm, DatasetSource, View, hookimpl
from evframe_pool import _examples

_VIEWS = "evframe_pool._views"


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    views = [
        View("explanation", "What matters in this row", f"{_VIEWS}:columns_on_row", takes="row"),
        View("opinions", "What each model says", f"{_VIEWS}:members_on_row", takes="row"),
        View("columns", "Columns that matter", f"{_VIEWS}:columns", in_summary=True),
        View("members", "The models in the pool", f"{_VIEWS}:members", in_summary=True),
    ]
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
            views=views,
            probabilistic=True,
            order=2,
        )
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
        )
    ]
