"""The form of a stored mixture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from evframe.learning import check_state
from evframe_mixture._refits import NO_PARTNER
from evframe_mixture._rows import MOST_LEVELS


def _mixture(c: str) -> dict[str, Any]:
    """With the name of its number of clusters."""
    return {
        "weights": f"distribution[{c}]",
        "means": f"number[{c}, p]",
        "scatters": (
            f"positive[{c}, p]",
            "positive[1, p]",
            f"covariance[{c}, p, p]",
            "covariance[1, p, p]",
        ),
        "shares": f"positive[{c}, L]",
        "dof": "positive",
    }


_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "n_clusters_": "=c",
    "frame_": "frame[c]",
    "categories_": "any[d]",
    "temperature_": "positive",
    "focal_sets_": [["<c"]],
    "outlier_score_": "nonnegative[n]",
    "encoding_": {
        "numeric": "<d[p]",
        "centers": "number[p]",
        "scales": "positive[p]",
        "grain": "nonnegative[p]",
        "categorical": "<d[q]",
        "n_levels": "count[q]",
        "cuts": "real[q]",
    },
    "model_": _mixture("c"),
    "yardstick_": {
        "stretch": ("positive[p]", "number[p, p]"),
        "landmarks": "number[_, _]",
        "step": "positive",
        "quartiles": "number[c]",
        "ranges": "positive[c]",
    },
    "sharp_": (None, "flag"),
    "stability_": (None, "share[c]"),
    "refits_": (
        None,
        {"n_rows": "positive", "each": [{"model": _mixture("k"), "partners": "whole[k]"}]},
    ),
}


def agreement(state: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse a state that lacks the form, and give the form in which its parts must agree."""
    sizes = check_state(state, _STATE)
    encoding, categories = state["encoding_"], state["categories_"]
    check_state(state, {"categories_": [(None, "any[_]")]})
    named = [categories[column] for column in encoding["categorical"]]
    levels = [2 if names is None else min(len(names), MOST_LEVELS) for names in named]
    coded = [names is not None for names in named]
    partners = {"partners": lambda found: np.all((found >= NO_PARTNER) & (found < sizes["c"]))}
    return {
        "encoding_": {
            "n_levels": lambda found: found.tolist() == levels,
            "cuts": lambda cuts: np.all(np.where(coded, np.isnan(cuts), np.isfinite(cuts))),
        },
        "model_": {"shares": f"share[_, {sum(levels)}]"},
        "yardstick_": {"landmarks": f"real[_, {sizes['p'] + sum(levels)}]"},
        "focal_sets_": lambda sets: len(sets) == state["partition_"].n_focal_sets,
        "refits_": (None, {"each": [partners]}),
    }
