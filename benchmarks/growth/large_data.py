"""ECM on a local Dask cluster, with data several times larger than the workers' memory."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from benchmarks.harness import Figure, seconds
from evframe_ecm import ECM

WORKERS, LIMIT = 2, 700_000_000
BLOCKS, BLOCK_ROWS = 350, 200_000
CENTERS = 4 * np.eye(4, 8)


def measure() -> Iterator[Figure]:
    X = da.map_blocks(_block, chunks=((BLOCK_ROWS,) * BLOCKS, (8,)), meta=np.empty((0, 0)))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=WORKERS, memory_limit=LIMIT, **local) as cluster,
        Client(cluster) as client,
    ):
        start = time.perf_counter()
        ecm = ECM(4, random_state=0).fit(X)
        sizes = da.bincount(ecm.labels_, minlength=4).compute()
        elapsed = time.perf_counter() - start
        peak = max(client.run(_peak).values())
    work = f"ECM on Dask, {len(X):,} x 8"
    detail = (
        f"{X.nbytes / 1e9:.1f} GB on {WORKERS} x {LIMIT / 1e6:.0f} MB; "
        f"{ecm.n_iter_} iterations and the labels in {seconds(elapsed)}"
    )
    ratio = X.nbytes / (WORKERS * LIMIT)
    yield Figure(
        f"{work}: data against all workers' memory", ratio, at_least=3, unit="x", detail=detail
    )
    yield Figure(f"{work}: a worker's peak memory", peak / 1e6, at_most=LIMIT / 1e6, unit="MB")
    error = float(np.abs(sizes / len(X) - 0.25).max())
    yield Figure(f"{work}: largest error in a group's share of the rows", error, at_most=1e-6)


def _block(block_id: Any = None) -> Any:
    """Rows of four equal groups. They are made anew whenever they are read, as from a file."""
    noise = np.random.default_rng(block_id[0]).random((BLOCK_ROWS // 4, 4, 8))
    noise += CENTERS
    return noise.reshape(BLOCK_ROWS, 8)


def _peak() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
