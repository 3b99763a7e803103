"""What the plugin offers to the command line and the app."""

from evframe.plugin import Algorithm, DatasetSource, Input, View, hookimpl
from evframe_secm import _examples


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="secm",
            title="Evidential c-means with labels",
            task="clustering",
            estimator="evframe_secm.estimator:SECM",
            order=20,
            recommended={
                "alpha": "auto",
                "beta": "auto",
                "delta": "distinct",
                "focal_sets": "borders",
            },
            takes_dask=True,
            summary="Clusters all the rows, guided by the few whose class you know or partly know. "
            "Choose it when labels are scarce, vague or sometimes wrong.",
            citation="Antoine et al., Fast semi-supervised evidential clustering, IJAR, 2021",
            inputs=[Input("partial_labels", "labels", title="Known labels")],
            views=[
                View(
                    "rows-to-label",
                    "Rows to label next",
                    "evframe_secm._views:rows_to_label",
                    in_summary=True,
                ),
                View(
                    "contradicted-labels",
                    "Labels that the data contradicts",
                    "evframe_secm._views:contradicted_labels",
                    in_summary=True,
                ),
            ],
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "iris-partly-labelled",
            "Iris with a few labels",
            _examples.partly_labeled_iris,
            summary="A quarter of the flowers have a label, and two of those are wrong. Look at "
            "the labels that the data contradicts, and at the rows to label next.",
            algorithm="secm",
            parameters={"n_clusters": 3, "metric": "adaptive"},
            target="species",
            labels="given label",
            scale=False,
        )
    ]
