"""Must-link and cannot-link pairs: checked, searched for contradictions, and put in batches."""

from __future__ import annotations

from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from evframe import InputError
from evframe.learning import check_pairs

Array: TypeAlias = NDArray[Any]

MOST_NAMED = 5


class Links(NamedTuple):
    """Distinct pairs of positions among ``n_rows`` rows, each with its smaller one first."""

    must: Array
    cannot: Array
    n_rows: int

    @classmethod
    def checked(cls, must_link: Any, cannot_link: Any, n_rows: int) -> Links:
        must = _distinct_pairs(must_link, n_rows, "must_link")
        cannot = _distinct_pairs(cannot_link, n_rows, "cannot_link")
        if len(both := must[np.isin(must @ [n_rows, 1], cannot @ [n_rows, 1])]):
            raise InputError(
                f"Contradictory pairs: must_link and cannot_link both hold {named(both)}. "
                "Remove each from one of them."
            )
        return cls(must, cannot, n_rows)

    def among_linked(self) -> tuple[Array, Links]:
        """The rows that are in some pair, and the same links as positions among those rows."""
        rows = np.union1d(self.must, self.cannot)
        return rows, Links(rows.searchsorted(self.must), rows.searchsorted(self.cannot), len(rows))

    def graph(self, pairs: Array) -> Any:
        """A sparse symmetric matrix with a 1 for each pair."""
        upper = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=2 * (self.n_rows,))
        return upper + upper.T

    def contradictions(self) -> Array:
        """The cannot-link pairs whose rows a chain of must-links joins."""
        _, component = connected_components(self.graph(self.must), directed=False)
        return self.cannot[component[self.cannot[:, 0]] == component[self.cannot[:, 1]]]

    def chain(self, first: int, last: int) -> list[int]:
        """The rows along a shortest chain of must-links between two that it joins."""
        _, next_row = breadth_first_order(self.graph(self.must), last)
        rows = [int(first)]
        while rows[-1] != last:
            rows.append(int(next_row[rows[-1]]))
        return rows

    def violated_by(self, labels: Array) -> Links:
        """The pairs that this hard partition does not meet."""
        apart = labels[self.must[:, 0]] != labels[self.must[:, 1]]
        together = labels[self.cannot[:, 0]] == labels[self.cannot[:, 1]]
        return Links(self.must[apart], self.cannot[together], self.n_rows)

    def batches(self) -> list[Array]:
        """Groups of rows with no link inside, from a greedy colouring of the graph."""
        graph = self.graph(np.concatenate([self.must, self.cannot]))
        starts, linked = graph.indptr.tolist(), graph.indices.tolist()
        colors = [-1] * self.n_rows
        for row in range(self.n_rows):
            taken = {colors[other] for other in linked[starts[row] : starts[row + 1]]}
            colors[row] = next(color for color in count() if color not in taken)
        table = np.array(colors)
        return [np.flatnonzero(table == color) for color in np.unique(table)]


def named(pairs: Array) -> str:
    """The first few pairs, and how many more there are."""
    rest = f" and {len(pairs) - MOST_NAMED:,} more" if len(pairs) > MOST_NAMED else ""
    return ", ".join(f"({i}, {j})" for i, j in pairs[:MOST_NAMED]) + rest


def _distinct_pairs(given: Any, n_rows: int, name: str) -> Array:
    pairs = check_pairs(() if given is None else given, n_rows, name)
    if len(loops := pairs[pairs[:, 0] == pairs[:, 1]]):
        raise InputError(f"{name} pairs a row with itself: {named(loops)}.")
    return np.unique(np.sort(pairs, axis=1), axis=0)
