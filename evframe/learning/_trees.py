"""Fitted trees as arrays, and the walk down them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._forms import check_state

GRID = 2**20
"""Cells are whole multiples of 1 / GRID, so that rounding in another unit changes no split."""
_FARTHEST = 15  # a cell still fits in single precision
_COMPILED_FROM = 2**20
"""With fewer rows x trees, compiling the kernel takes longer than it saves."""
_WALKS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class Trees:
    """Fitted trees as arrays, which a model can store. Their rows must be :meth:`on_grid`.

    Each line of ``nodes`` is a feature, a threshold on the grid, and two children.
    A row goes to the second child if it is above the threshold. Children come after their parent.
    A leaf is both of its own children, and in place of a threshold names a line of ``values``.
    """

    roots: Array
    nodes: Array
    values: Array

    @staticmethod
    def on_grid(X: Array) -> Array:
        """Standard scores, rounded and bounded, as trees must both learn and be given them."""
        return np.ascontiguousarray(np.rint(np.clip(X, -_FARTHEST, _FARTHEST) * GRID) / GRID)

    @classmethod
    def of(cls, tree: Any, values: Array) -> Trees:
        """The arrays of a scikit-learn ``tree_``, given a line of values for each of its nodes."""
        leaf = tree.children_left < 0
        nodes = np.column_stack(
            [tree.feature, np.floor(tree.threshold * GRID), tree.children_left, tree.children_right]
        ).astype(np.int32)
        values = values[leaf].astype(np.float32)
        # Most leaves of a forest hold one class, and can share a line.
        pure = (values.max(axis=1) == 1) & (np.count_nonzero(values, axis=1) == 1)
        classes, shared = np.unique(values[pure].argmax(axis=1), return_inverse=True)
        lines = len(classes) + np.cumsum(~pure) - 1
        lines[pure] = shared
        nodes[leaf, 0], nodes[leaf, 1], nodes[leaf, 2:] = 0, lines, np.flatnonzero(leaf)[:, None]
        ones = classes[:, None] == np.arange(values.shape[1])
        return cls(np.zeros(1, np.int32), nodes, np.concatenate([ones, values[~pure]]))

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        """All the trees of these parts."""
        roots, nodes, n_nodes, n_values = [], [], 0, 0
        for part in parts:
            moved = part.nodes.copy()
            moved[_leaves(moved), 1] += n_values
            moved[:, 2:] += n_nodes
            roots.append(part.roots + n_nodes)
            nodes.append(moved)
            n_nodes, n_values = n_nodes + len(moved), n_values + len(part.values)
        values = np.concatenate([part.values for part in parts])
        return cls(np.concatenate(roots), np.concatenate(nodes), values)

    def to_state(self) -> dict[str, Array]:
        """Its arrays, in a form that compresses well: a child is counted from its parent."""
        features, steps = self.nodes[:, 0], self.nodes[:, 2:] - _places(self.nodes)
        return {
            "roots": self.roots,
            "features": features.astype(np.min_scalar_type(features.max())),
            "thresholds": self.nodes[:, 1].copy(),
            "steps": steps.astype(np.min_scalar_type(steps.max())),
            "values": self.values,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_values: int) -> Trees:
        """Trees in which every walk ends, and reads nothing outside the arrays."""
        if "steps" in state:
            form = {"features": "count[n]", "thresholds": "whole[n]", "steps": "count[n, 2]"}
            check_state(state, form)
            nodes = np.column_stack([state[name] for name in form]).astype(np.int32)
            nodes[:, 2:] += _places(nodes)
            state = {**state, "nodes": nodes}
        form = {"nodes": "whole[n, 4]", "values": "number[v, c]", "roots": "<n[_]"}
        sizes = check_state(state, form, d=n_features, c=n_values)
        roots, nodes, values = state["roots"], state["nodes"], state["values"]
        places = {"feature": nodes[:, 0], "child": nodes[:, 2:], "leaf": nodes[_leaves(nodes), 1]}
        check_state(places, {"feature": "<d[_]", "child": "<n[_, 2]", "leaf": "<v[_]"}, **sizes)
        trees = cls(roots.astype(np.int32), *map(np.ascontiguousarray, (nodes, values)))
        check_state({"trees": trees}, {"trees": cls._is_sound})
        return trees

    def _is_sound(self) -> bool:
        children, leaf = self.nodes[:, 2:], _leaves(self.nodes)
        own = _places(self.nodes)
        reached = np.bincount(np.append(self.roots, children[~leaf]), minlength=len(self.nodes))
        return bool(
            self.nodes.dtype == np.int32
            and self.values.dtype == np.float32
            and len(self.roots)
            and np.where(leaf[:, None], children == own, children > own).all()
            and (reached == 1).all()  # or a tree is lost, or counts twice
        )

    def total(self, X: Array, n_rows: int) -> Array:
        """The sum of the values of each row's leaves. ``X`` is a block of a table of ``n_rows``."""
        cells = (X * GRID).astype(np.int32, order="C")
        if n_rows * len(self.roots) >= _COMPILED_FROM:
            from evframe.learning._tree_kernels import total

            return np.asarray(total(self.roots, self.nodes, self.values, cells))
        step = max(1, _WALKS_AT_ONCE // len(self.roots))
        return np.concatenate([self._total(cells[i : i + step]) for i in range(0, len(X), step)])

    def _total(self, cells: Array) -> Array:
        at = np.repeat(self.roots, len(cells))
        walking = np.arange(len(at))
        while len(walking):
            here = at[walking]
            feature, threshold, below, above = self.nodes[here].T
            at[walking] = np.where(cells[walking % len(cells), feature] > threshold, above, below)
            walking = walking[below != here]
        sums = np.zeros((len(cells), self.values.shape[1]))
        for lines in self.nodes[at, 1].reshape(len(self.roots), -1):
            sums += self.values[lines]
        return sums


def _places(nodes: Array) -> Array:
    return np.arange(len(nodes), dtype=nodes.dtype)[:, None]


def _leaves(nodes: Array) -> Array:
    return nodes[:, 2] == np.arange(len(nodes))
