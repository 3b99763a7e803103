"""The pairs that the clusters do not meet, and those that contradict each other."""

from __future__ import annotations

import numpy as np

from evframe.plots import Listing
from evframe.plugin import Dataset
from evframe_cecm._links import Array, Links
from evframe_cecm.estimator import CECM

MOST_CHAINS = 200


def violated_pairs(estimator: CECM, dataset: Dataset) -> Listing:
    """The pairs that the labels break, the most firmly broken first."""
    must, cannot = estimator.violated_must_link_, estimator.violated_cannot_link_
    pairs = np.concatenate([must, cannot])
    is_must = np.arange(len(pairs)) < len(must)
    evidence = estimator.partition_.pairwise(pairs)
    against = np.where(is_must, 1 - evidence.pl, evidence.bel)
    order, given = np.argsort(-against, kind="stable"), _links(dataset)
    total = len(given.must) + len(given.cannot)
    if len(pairs):
        caption = (
            f"Not met: {len(pairs):,} of {total:,}. Check whether these pairs are right; if they "
            "are, raise the pair weight or change the number of clusters."
        )
    else:
        caption = "Every pair is met." if total else "No pairs were given."
    columns = {
        **_names(dataset, pairs[order]),
        "Asked": np.where(is_must, "together", "apart")[order].tolist(),
        "Evidence against": against[order].tolist(),
    }
    return Listing("Pairs that are not met", columns, caption, rows=pairs[order, 0])


def contradictory_pairs(estimator: CECM, dataset: Dataset) -> Listing:
    """The cannot-link pairs that must-links join, each with a shortest chain."""
    links = _links(dataset)
    pairs = links.contradictions()
    shown = pairs[:MOST_CHAINS]
    chains = [" – ".join(dataset.row_names[row] for row in links.chain(*pair)) for pair in shown]
    caption = "No pair contradicts the others."
    if len(pairs):
        caption = (
            f"Rows that must be apart, yet are chained together ({len(pairs):,} in all). In each "
            "line, the pair or a link of the chain is wrong."
        )
    columns = {**_names(dataset, shown), "Chain": chains}
    return Listing("Contradictory pairs", columns, caption, rows=shown[:, 0])


def _links(dataset: Dataset) -> Links:
    inputs = dataset.inputs
    return Links.checked(inputs.get("must_link"), inputs.get("cannot_link"), len(dataset.X))


def _names(dataset: Dataset, pairs: Array) -> dict[str, list[str]]:
    first, second = ([dataset.row_names[row] for row in rows] for rows in pairs.T)
    return {"Row": first, "Other row": second}
