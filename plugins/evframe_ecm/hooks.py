"""What the plugin offers to the command line and the app."""

from evframe.plugin import Algorithm, DatasetSource, hookimpl
from evframe_ecm import _examples


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="ecm",
            title="Evidential c-means",
            task="clustering",
            estimator="evframe_ecm.estimator:ECM",
            order=10,
            recommended={
                "alpha": "auto",
                "beta": "auto",
                "delta": "distinct",
                "focal_sets": "borders",
            },
            takes_dask=True,
            summary="Finds a chosen number of clusters, and tells which rows are certain, which "
            "lie between clusters and which are outliers. Start here if your columns are numbers.",
            citation="Masson and Denoeux, ECM: An evidential version of the fuzzy c-means "
            "algorithm, Pattern Recognition 41(4), 2008",
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "four-groups",
            "Four overlapping groups",
            _examples.four_groups,
            summary="Rows near a centre are certain, rows where groups meet are ambiguous, and a "
            "few far ones are outliers.",
            algorithm="ecm",
            parameters={"n_clusters": 4},
            target="group",
        ),
        DatasetSource(
            "butterfly",
            "Butterfly",
            _examples.butterfly,
            summary="Two rows are equally far from both wings. The middle one is ambiguous, and "
            "the far one is an outlier.",
            algorithm="ecm",
            parameters={"n_clusters": 2},
            id="name",
            scale=False,
        ),
        DatasetSource(
            "iris",
            "Iris flowers",
            _examples.iris,
            summary="Setosa stands apart. The ambiguous flowers lie between the other two species.",
            algorithm="ecm",
            parameters={"n_clusters": 3},
            target="species",
            scale=False,
        ),
    ]
