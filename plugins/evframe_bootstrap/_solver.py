"""Masses whose pairwise belief and plausibility match the intervals, for new rows too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evframe.learning import PairwiseProblem, RowBlocks
from evframe_bootstrap._intervals import intervals_across
from evframe_bootstrap._mixtures import Array, Mixtures

N_ANCHORS = 60
ROWS_PER_BLOCK = 256


def interval_forms(focal_sets: Sequence[Any]) -> Array:
    """Belief is matched with an interval's lower bound, and plausibility with its upper."""
    return PairwiseProblem.forms(focal_sets, "bel", "pl")


class Anchors(NamedTuple):
    """Fitted rows that new ones are placed against."""

    posteriors: Array
    masses: Array
    forms: Array

    def place(self, Z: Array, mixtures: Mixtures, confidence: float, n_jobs: int) -> Array:
        """Each row's masses that best match its intervals with the anchors."""

        def place_rows(block: Array) -> Array:
            bounds = intervals_across(mixtures.posteriors(block), self.posteriors, confidence)
            return PairwiseProblem.place(self.forms, self.masses, bounds)

        blocks = RowBlocks(Z, n_jobs=n_jobs, block_rows=ROWS_PER_BLOCK)
        return np.concatenate([*blocks.map(place_rows)])


def choose_anchors(shares: Array) -> Array:
    """Rows for new ones to be compared with: from each cluster, the most doubtful to the surest."""
    labels, n_clusters = shares.argmax(axis=1), shares.shape[1]
    quantiles = np.linspace(0, 1, max(N_ANCHORS // n_clusters, 8))
    anchors = []
    for cluster in np.unique(labels):
        members = np.flatnonzero(labels == cluster)
        ranked = members[np.argsort(shares[members, cluster].round(3), kind="stable")]
        anchors.append(ranked[np.round(quantiles * (len(ranked) - 1)).astype(int)])
    return np.unique(np.concatenate(anchors))
