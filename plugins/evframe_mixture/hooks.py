"""What the plugin offers to the command line and the app."""

from evframe.plugin import Algorithm, DatasetSource, Input, View, hookimpl
from evframe_mixture import _examples


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="mixture",
            title="Evidential mixture",
            task="clustering",
            estimator="evframe_mixture.estimator:EvidentialMixture",
            order=1,
            probabilistic=True,
            state_version=2,
            recommended={"n_resamples": 12},
            summary="Finds the groups in numbers and categories, blanks and all, and how many "
            "there are. Start here.",
            inputs=[Input("partial_labels", "labels", title="Known labels")],
            views=[
                View(
                    "cluster-counts",
                    "How many clusters",
                    "evframe_mixture._views:cluster_counts",
                    in_summary=True,
                ),
                View(
                    "column-evidence",
                    "What each column said",
                    "evframe_mixture._views:column_evidence",
                    takes="row",
                ),
            ],
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "customers",
            "Customers of a shop",
            _examples.customers,
            summary="A made-up table with amounts, categories and blanks. Look for its four "
            "segments, the customers between two of them, and the few who fit none.",
            algorithm="mixture",
            id="customer",
            job=True,
        )
    ]
