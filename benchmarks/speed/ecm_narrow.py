"""ECM beside k-means, with both held to AVX2, as on a processor without AVX-512."""

from __future__ import annotations

import multiprocessing
import os
import platform
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from unittest.mock import patch

from benchmarks.harness import Figure
from benchmarks.speed._c_means import with_many_clusters

_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
}


def measure() -> Iterator[Figure]:
    if platform.machine() not in ("x86_64", "AMD64"):
        return
    with (
        tempfile.TemporaryDirectory() as kernels,
        patch.dict(os.environ, _AVX2, NUMBA_CACHE_DIR=kernels),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        figures = pool.submit(_figures).result()
    yield from (replace(figure, work=f"{figure.work}, without AVX-512") for figure in figures)


def _figures() -> list[Figure]:
    return [*with_many_clusters()]
