"""ECM and `cluster` on a local Dask cluster, with several times more data than memory."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from benchmarks.harness import Figure, seconds
from benchmarks.mixed import mixed_table
from evframe.runs._jobs import job_method, job_spec
from evframe.runs._parts import run_parts
from evframe_ecm import ECM

WORKERS, LIMIT = 2, 700_000_000
BLOCKS, BLOCK_ROWS = 350, 200_000
JOB_LIMIT, PARTS, DISTINCT_PARTS, PART_ROWS = 800_000_000, 610, 10, 50_000
CENTERS = 4 * np.eye(4, 8)


def measure() -> Iterator[Figure]:
    yield from _ecm()
    yield from _job()


@contextmanager
def _cluster(limit: int) -> Iterator[Any]:
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=WORKERS, memory_limit=limit, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


def _job() -> Iterator[Figure]:
    """The parts are links to a few files, which spares the disk and not the reader."""
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak of earlier benchmarks
    with tempfile.TemporaryDirectory() as folder, _cluster(JOB_LIMIT) as client:
        (parts := Path(folder, "parts")).mkdir()
        for k in range(PARTS):
            if k < DISTINCT_PARTS:
                mixed_table(PART_ROWS, k).to_parquet(parts / f"{k}.parquet")
            else:
                (parts / f"{k}.parquet").hardlink_to(parts / f"{k % DISTINCT_PARTS}.parquet")
        spec = job_spec(job_method("clustering", None), {"target": "group"})
        start = time.perf_counter()
        found = run_parts(client, parts, spec, {}, None)
        own_peak = _peak()
        elapsed, peak = time.perf_counter() - start, max(client.run(_peak).values())
    n_rows = sum(found.tally.sizes.values())
    work, size = f"`cluster` on Dask, {n_rows:,} x 20 mixed", 8 * 20 * n_rows
    detail = (
        f"{size / 1e9:.1f} GB at 8 bytes a cell on {WORKERS} x {JOB_LIMIT / 1e6:.0f} MB, in "
        f"{seconds(elapsed)}; ARI {found.scores['ARI']:.3f}"
    )
    ratio = size / (WORKERS * JOB_LIMIT)
    yield Figure(
        f"{work}: data against all workers' memory", ratio, at_least=3, unit="x", detail=detail
    )
    yield Figure(f"{work}: a worker's peak memory", peak / 1e6, at_most=JOB_LIMIT / 1e6, unit="MB")
    yield Figure(
        f"{work}: peak memory of the client and scheduler, against the data",
        own_peak / size,
        at_most=0.25,
        unit="x",
        detail=f"{own_peak / 1e6:,.0f} MB",
    )


def _ecm() -> Iterator[Figure]:
    X = da.map_blocks(_block, chunks=((BLOCK_ROWS,) * BLOCKS, (8,)), meta=np.empty((0, 0)))
    with _cluster(LIMIT) as client:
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
