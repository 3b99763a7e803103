"""The compiled twin of ``Trees._total``. It adds in the same order, so the two are equal."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._kernel import kernel


@kernel
def total(roots: Array, nodes: Array, values: Array, cells: Array) -> Array:
    sums = np.zeros((len(cells), values.shape[1]))
    at, walking = np.empty(len(cells), np.uint32), np.empty(len(cells), np.uint32)
    for root in roots:
        for row in range(len(cells)):
            at[row], walking[row] = root, row
        # All the rows take a step together, with no branch for the processor to guess wrong.
        count = np.uint32(len(cells))
        while count:
            left = np.uint32(0)
            for j in range(count):
                i = walking[j]
                here = at[i]
                above = cells[i, np.uint32(nodes[here, 0])] > nodes[here, 1]
                child = np.uint32(nodes[here, np.uint32(2 + above)])
                at[i], walking[left] = child, i
                left = np.uint32(left + (child != here))
            count = left
        for row in range(len(cells)):
            line = np.uint32(nodes[at[row], 1])
            for k in range(values.shape[1]):
                sums[row, k] += values[line, k]
    return sums
