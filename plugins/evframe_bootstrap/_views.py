"""How well the masses match the intervals, and where one interval comes from."""

from __future__ import annotations

import numpy as np

from evframe.plots import Bars, Line, Plot, Points
from evframe.plugin import Dataset
from evframe_bootstrap.estimator import BootstrapClustering

MOST_PAIRS = 2000
N_BINS = 25


def calibration(estimator: BootstrapClustering) -> Plot:
    """Belief against the lower bounds and plausibility against the upper, for some pairs."""
    rows = np.random.default_rng(0).integers(len(estimator.labels_), size=(2, MOST_PAIRS))
    pairs = np.unique(np.sort(rows.T[rows[0] != rows[1]]), axis=0)
    lower, upper = estimator.confidence_intervals(pairs)
    evidence = estimator.partition_.pairwise(pairs)
    error = np.abs([evidence.bel - lower, evidence.pl - upper]).mean()
    diagonal = np.array([0.0, 1.0])
    return Plot(
        "Belief and plausibility against the intervals",
        [
            Points(lower, evidence.bel, "Belief, lower bound", color=0, size=0.8),
            Points(upper, evidence.pl, "Plausibility, upper bound", color=1, size=0.8),
            Line(diagonal, diagonal, "Exact match", color="ink", dashed=True),
        ],
        x_label=f"Bound of the {100 * estimator.confidence:g}% interval",
        y_label="Belief or plausibility of sharing a cluster",
        caption=(
            f"Two points for each of {len(pairs):,} pairs of rows. On the line, the clusters say "
            f"just what the resamples say. The mean gap is {error:.3f}."
        ),
    )


def pair_distribution(
    estimator: BootstrapClustering, dataset: Dataset, pair: tuple[int, int]
) -> Plot:
    """The histogram of one pair's probability of sharing a cluster, over the resamples."""
    (values,) = estimator.resampled_probabilities([pair])
    (lower,), (upper,) = estimator.confidence_intervals([pair])
    evidence = estimator.partition_.pairwise([pair])
    bel, pl = evidence.bel[0], evidence.pl[0]
    counts, edges = np.histogram(values, N_BINS, range=(0, 1))
    above = np.full(2, float(counts.max()))
    interval = f"{100 * estimator.confidence:g}% interval"
    first, second = (dataset.row_names[row] for row in pair)
    return Plot(
        f"Do {first} and {second} share a cluster?",
        [
            Bars((edges[:-1] + edges[1:]) / 2, counts, color="neutral", width=1 / N_BINS),
            Line(np.array([lower, upper]), 1.08 * above, interval, color=0, marked=True),
            Line(np.array([bel, pl]), 1.16 * above, "Belief to plausibility", 1, marked=True),
        ],
        x_label="Probability of sharing a cluster",
        y_label="Resamples",
        caption=(
            f"The {interval} runs from {lower:.2f} to {upper:.2f}. The clusters give a belief of "
            f"{bel:.2f} and a plausibility of {pl:.2f}."
        ),
    )
