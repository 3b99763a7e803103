"""The steps around the masses of a block's labelled rows. ``_kernels`` has a twin of each."""

from __future__ import annotations

import numpy as np

from evframe_secm._labels import UNLABELED, Array


def gathered(X: Array, codes: Array) -> tuple[Array, Array]:
    """The labelled rows, and their codes."""
    labeled = codes != UNLABELED
    return X[labeled], codes[labeled]


def earned(masses: Array, rewards: Array, codes: Array) -> float:
    """The sum of ``g_ij m_ij``."""
    return float(np.einsum("ij,ij->", masses, rewards[codes]))
