"""How much each training row counts."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evframe import InputError
from evframe_dslogit._evidence import finite
from evframe_dslogit._layers import Array


def check_weights(sample_weight: Any, codes: Array) -> Array:
    weights = finite("sample_weight", sample_weight)
    if weights.shape != codes.shape or weights.min() < 0:
        raise InputError(f"sample_weight needs {len(codes):,} numbers of at least 0, one a row.")
    if np.count_nonzero(np.bincount(codes, weights)) < 2:
        raise InputError("sample_weight is zero for every class, or for all but one class.")
    return weights


def weight_arguments(model: Any, weights: Array | None) -> dict[str, Array]:
    """The keywords of ``model.fit`` that give the weights to every step that takes them."""
    if weights is None:
        return {}
    named = model.steps if isinstance(model, Pipeline) else [(None, model)]
    _, last = named[-1]
    if not has_fit_parameter(last, "sample_weight"):
        raise InputError(f"{type(last).__name__} takes no sample_weight.")
    return {
        "sample_weight" if name is None else f"{name}__sample_weight": weights
        for name, step in named
        if hasattr(step, "fit") and has_fit_parameter(step, "sample_weight")
    }
