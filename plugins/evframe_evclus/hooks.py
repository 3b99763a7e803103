"""What the EVCLUS plugin contributes."""

from collections.abc import Iterator
from typing import Any

from evframe.plots import Plot
from evframe.plugin import Algorithm, Dataset, DatasetSource, Input, hookimpl
from evframe_evclus._examples import gene_families


@hookimpl
def evframe_algorithms() -> Iterator[Algorithm]:
    yield Algorithm(
        name="evclus",
        title="EVCLUS",
        task="clustering",
        estimator="evframe_evclus.estimator:EVCLUS",
        recommended={"delta": "auto"},
        summary=(
            "Groups rows so that the more two differ, the less plausible it is that they share a "
            "group. Choose it when you have a table of dissimilarities instead of measurements."
        ),
        citation=(
            "T. Denœux and M.-H. Masson. EVCLUS: evidential clustering of proximity data. "
            "IEEE Transactions on Systems, Man and Cybernetics B, 34(1):95-109, 2004."
        ),
        inputs=[Input("dissimilarities", "X", when={"metric": "precomputed"})],
    )


@hookimpl
def evframe_datasets() -> Iterator[DatasetSource]:
    yield DatasetSource(
        "gene-families",
        "Gene families",
        gene_families,
        summary=(
            "Made-up genes, known only by how many letters each two differ in. See how each "
            "hybrid's mass is split between its parents' families, and the stray fits none."
        ),
        algorithm="evclus",
        parameters={"n_clusters": 4, "metric": "precomputed"},
        target="family",
        id="gene",
        scale=False,
    )


@hookimpl
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> Iterator[Plot]:
    if result.algorithm == "evclus" and len(dataset.X) > 1:
        from evframe_evclus._views import shepard_diagram

        yield shepard_diagram(estimator, dataset)
