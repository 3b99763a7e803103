"""What the plugin offers to the command line and the app."""

from evframe.plugin import Algorithm, DatasetSource, hookimpl
from evframe_fcm import _examples


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="fcm",
            title="Fuzzy c-means",
            task="clustering",
            estimator="evframe_fcm.estimator:FCM",
            order=40,
            recommended={"beta": "auto"},
            takes_dask=True,
            summary="Gives each row a degree of membership of each cluster. Choose it as a "
            "baseline: it cannot tell an outlier from a row that lies between clusters.",
            citation="Gustafson and Kessel, Fuzzy clustering with a fuzzy covariance matrix, 1978",
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "slanted-stripes",
            "Slanted stripes",
            _examples.slanted_stripes,
            summary="The adaptive cluster shape follows each stripe. Switch it to Euclidean, and "
            "the clusters cut across them.",
            algorithm="fcm",
            parameters={"n_clusters": 3, "metric": "adaptive"},
            target="stripe",
        )
    ]
