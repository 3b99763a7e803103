"""What the CECM plugin contributes."""

from collections.abc import Iterator

from evframe.plugin import Algorithm, DatasetSource, Input, View, hookimpl
from evframe_cecm._examples import iris, iris_pairs


@hookimpl
def evframe_algorithms() -> Iterator[Algorithm]:
    yield Algorithm(
        name="cecm",
        title="Constrained ECM",
        task="clustering",
        estimator="evframe_cecm.estimator:CECM",
        recommended={"alpha": "auto", "beta": "auto", "delta": "distinct", "focal_sets": "borders"},
        summary=(
            "Evidential c-means, guided by pairs of rows that belong together or apart. Choose it "
            "when you can say whether two rows are alike, but cannot name their groups."
        ),
        citation="V. Antoine and others. CECM: constrained evidential c-means algorithm. 2012.",
        inputs=[
            Input("pairs", "must_link", title="Must be together"),
            Input("pairs", "cannot_link", title="Must be apart"),
        ],
        views=[
            View(
                "violated",
                "Pairs that are not met",
                "evframe_cecm._views:violated_pairs",
                in_summary=True,
            ),
            View("contradictory", "Contradictory pairs", "evframe_cecm._views:contradictory_pairs"),
        ],
    )


@hookimpl
def evframe_datasets() -> Iterator[DatasetSource]:
    yield DatasetSource(
        "iris-pairs",
        "Iris flowers with fifty pairs",
        iris,
        summary=(
            "Fifty pairs say whether two flowers of the overlapping species are alike. Set the "
            "pair weight to 0 and run again to see how much they help."
        ),
        algorithm="cecm",
        parameters={"n_clusters": 3, "metric": "adaptive"},
        target="species",
        pairs=iris_pairs(),
    )
