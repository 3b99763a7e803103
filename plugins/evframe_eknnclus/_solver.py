"""One run of EK-NNclus: rows join the cluster that weighs most among their neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from evframe.learning import report_progress
from evframe_eknnclus._evidence import Array
from evframe_eknnclus._kernels import TIE, Graph, sweep

PATIENCE = 30
"""One-way weights are given up after this many sweeps that reach no new lowest energy."""


class Run(NamedTuple):
    labels: Array
    energies: Array
    """Before the first sweep, and after each."""
    converged: bool
    symmetrized: bool


class Network:
    """The weights ``W[i, j]`` of each row's neighbours, laid out for sweeps in both directions."""

    def __init__(self, weights: sparse.csr_array) -> None:
        self.n_rows = weights.shape[0]
        self.heard, self.heard_by = _graph(weights), _graph(weights.tocsc())

    def run(self, seed: int, max_iter: int) -> Run:
        """From one cluster per row, sweep until no row would move.

        One-way weights can cycle for ever. If they do, or use up ``max_iter`` sweeps, the run has
        as many again on ``W + W.T``, where every move lowers the energy.
        """
        random = np.random.default_rng(seed)
        labels, energies = np.arange(self.n_rows, dtype=np.uint32), [0.0]
        for mutual in (False, True):
            leads, pending = np.full(self.n_rows, -np.inf), np.arange(self.n_rows)
            lowest, stalled = energies[-1], 0
            for _ in range(max_iter):
                order = random.permutation(pending)
                change = sweep(order, labels, leads, self.heard, self.heard_by, mutual)
                energies.append(energies[-1] + change)
                report_progress(len(energies) - 1, energies[-1])
                pending = np.flatnonzero(leads < 0)
                if not len(pending):
                    return Run(labels, np.array(energies), True, mutual)
                stalled = 0 if energies[-1] < lowest * (1 + TIE) else stalled + 1
                lowest = min(lowest, energies[-1])
                if stalled == PATIENCE and not mutual:
                    break
        return Run(labels, np.array(energies), False, True)


def _graph(table: sparse.csr_array | sparse.csc_array) -> Graph:
    # Unsigned positions spare the kernel a test for negative ones at every step.
    rows = table.indices.astype(np.int32, copy=False).view(np.uint32)
    return table.indptr.astype(np.uint64), rows, table.data
