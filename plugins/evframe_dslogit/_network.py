"""The way from a table to the inputs of the last layer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evframe import InputError
from evframe.learning import RowBlocks, check_state
from evframe_dslogit._layers import ACTIVATIONS, Array, HiddenLayer, Layer, RadialLayer, Scaler

_KINDS: dict[str, type[Layer]] = {"scaler": Scaler, "hidden": HiddenLayer, "radial": RadialLayer}
_FORMS = (
    {"kind": {"scaler"}, "offset": "number[d]", "scale": "number[d]"},
    {
        "kind": {"hidden"},
        "weights": "number[d, out]",
        "bias": "number[out]",
        "activation": {*ACTIVATIONS},
    },
    {"kind": {"radial"}, "prototypes": "number[out, d]", "gamma": ("number", "number[out]")},
)


@dataclass(frozen=True, eq=False)
class Network:
    transformers: Sequence[Any] = ()
    """Pipeline steps that only scikit-learn can run. They come first, and cannot be saved."""
    layers: Sequence[Layer] = ()

    @property
    def radial(self) -> bool:
        return any(isinstance(layer, RadialLayer) for layer in self.layers)

    def map(
        self, read: Callable[[Array], Array], X: Any, table: Array, n_jobs: int | None
    ) -> list[Array]:
        """``read(features)`` for each block of rows. ``table`` is ``X``, checked."""
        if self.transformers:
            X = X if hasattr(X, "columns") else table  # a step may choose its columns by name
            for step in self.transformers:
                X = step.transform(X)
            table = as_dense(X)

        def forward(block: Array) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):  # the caller names such a row
                for layer in self.layers:
                    block = layer(block)
                return read(block)

        return list(RowBlocks(table, n_jobs=n_jobs).map(forward))

    def names(self, columns: Sequence[str] | None, count: int) -> list[str]:
        """A name for each of the ``count`` features."""
        hidden = any(isinstance(layer, HiddenLayer) for layer in self.layers)
        if hidden or self.radial:
            return [f"{'unit' if hidden else 'prototype'} {j}" for j in range(count)]
        for step in self.transformers:
            if not hasattr(step, "get_feature_names_out"):
                return [f"feature {j}" for j in range(count)]
            columns = step.get_feature_names_out(columns)
        return [f"x{j}" for j in range(count)] if columns is None else [*map(str, columns)]

    def to_state(self) -> list[dict[str, Any]]:
        if self.transformers:
            raise InputError(
                f"The pipeline step {type(self.transformers[-1]).__name__} cannot be saved. A "
                "model file holds layer weights, and a StandardScaler, RobustScaler, MinMaxScaler "
                "or MaxAbsScaler that does not clip."
            )
        names = {kind: name for name, kind in _KINDS.items()}
        return [{"kind": names[type(layer)], **vars(layer)} for layer in self.layers]

    @classmethod
    def from_state(cls, state: Sequence[Mapping[str, Any]]) -> Network:
        return cls(layers=[_KINDS[fields.pop("kind")](**fields) for fields in map(dict, state)])


def check_layers(layers: Sequence[Mapping[str, Any]], width: int) -> int:
    """Refuse stored layers that do not each take what the last gives. Return the final width."""
    for layer in layers:
        width = check_state({"layers": layer}, {"layers": _FORMS}, d=width).get("out", width)
    return width


def as_dense(table: Any) -> Array:
    return np.asarray(table.toarray() if sparse.issparse(table) else table, dtype=float)
