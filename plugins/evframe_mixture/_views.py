"""Why there are so many clusters, and why a row is where it is."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe.plots import Listing
from evframe.plugin import Dataset
from evframe_mixture._em import DIAGONAL
from evframe_mixture._steady import STEADY_ENOUGH
from evframe_mixture.estimator import EvidentialMixture

SHOWN_COUNTS = 4
CLOSE_CALL = 0.9
_MEANINGS = {
    "fit": "Fit is the gain over a single group, where 1 is the most that any number gained.",
    "separation": "Separation is 1 for groups far apart.",
    "steadiness": "Steadiness is 1 if fits to half of the rows give the same clusters.",
}
_FAULTS = {
    "fit": "fit the rows less well",
    "separation": "are less well separated",
    "steadiness": "come back less often",
}


def cluster_counts(estimator: EvidentialMixture, dataset: Dataset) -> Listing:
    title, table, chosen = "How many clusters", estimator.candidates_, estimator.n_clusters_
    if table is None:
        caption = "The number of clusters was given, so no other was tried."
        if estimator.n_clusters == "auto":
            caption = "The labels call for this many clusters."
        return Listing(title, {"Clusters": [chosen], "Verdict": ["given"]}, caption)
    if "score" not in table:
        return _segment_counts(title, table, chosen)
    best = np.argsort(-table["score"], kind="stable")[:SHOWN_COUNTS]
    figures = [name for name in ("fit", "separation", "steadiness") if name in table]
    if "steadiness" in table:
        best = best[~np.isnan(table["steadiness"][best])]
    counts, scores = table["n_clusters"][best].tolist(), table["score"][best]
    if chosen == 1:
        caption = (
            f"The data has no groups: no split into up to {table['n_clusters'].max()} clusters "
            "explains the rows better than a single group does, beyond what chance allows."
            if counts
            else "There are too few different rows to look for groups."
        )
        others = sorted(table["n_clusters"].tolist())[: SHOWN_COUNTS - 1]
        verdicts = ["chosen", *["no better than one group"] * len(others)]
        return Listing(title, {"Clusters": [1, *others], "Verdict": verdicts}, caption)
    qualities = f"{', '.join(figures[:-1])} and {figures[-1]}"
    caption = f"{chosen} clusters give the best balance of {qualities}."
    if len(counts) > 1:
        weakest = min(figures, key=lambda name: _share(*table[name][best[:2]]))
        caption += f" The runner-up is {counts[1]} clusters, which {_FAULTS[weakest]}."
        if scores[1] >= CLOSE_CALL * scores[0]:
            caption += " It is a close call."
    caption += " ".join(["", *(_MEANINGS[name] for name in figures), "The score is their product."])
    columns: dict[str, Any] = {"Clusters": counts}
    columns |= {name.title(): table[name][best].round(3) for name in (*figures, "score")}
    columns["Verdict"] = ["chosen", *["runner-up"] * (len(counts) - 1)]
    return Listing(title, columns, caption)


def _share(leader: float, runner_up: float) -> float:
    return runner_up / leader if leader > 0 else np.inf


def _segment_counts(title: str, table: dict[str, Any], chosen: int) -> Listing:
    counts, steadiness = table["n_clusters"].tolist(), table["steadiness"]
    verdicts = [
        "chosen" if count == chosen else "also comes back" if steady else "does not come back"
        for count, steady in zip(counts, steadiness >= STEADY_ENOUGH, strict=True)
    ]
    reason = f"{chosen} is the most that come back"
    if steadiness[0] < STEADY_ENOUGH:
        reason = "not even the fewest come back"
    caption = (
        f"With no sharp groups, the number of segments is yours to choose: {reason}. "
        f"{_MEANINGS['steadiness']}"
    )
    columns = {"Clusters": counts, "Steadiness": steadiness.round(3), "Verdict": verdicts}
    return Listing(title, columns, caption)


def column_evidence(estimator: EvidentialMixture, dataset: Dataset, row: int) -> Listing:
    X = dataset.X
    said = estimator.explain(X.iloc[[row]] if hasattr(X, "iloc") else X[[row]])[0]
    names = [*map(str, dataset.label_names or estimator.frame_)]
    order = np.argsort(-np.ptp(said, axis=1), kind="stable").tolist()
    columns: dict[str, Any] = {
        "Column": [dataset.feature_names[k] for k in order],
        "Value": [dataset.cell(row, k) for k in order],
        "Points to": [_favored(said[k], names) for k in order],
    }
    columns |= {f"Chance of {name}": said[order, k].round(3) for k, name in enumerate(names)}
    caption = (
        "Each line is what that column alone says of this row, the most telling first. "
        "A blank says nothing."
    )
    if estimator.covariance_ not in DIAGONAL:
        caption += " Numbers also count by how they go together, which no single line shows."
    return Listing("What each column said", columns, caption)


def _favored(chances: Any, names: list[str]) -> str:
    """The clusters that are at least half as likely as the likeliest, unless all of them are."""
    order = np.argsort(-chances, kind="stable")
    kept = [names[k] for k in order if chances[k] >= chances.max() / 2]
    return "none in particular" if len(kept) == len(names) else " or ".join(kept)
