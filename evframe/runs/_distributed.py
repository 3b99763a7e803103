"""A clustering run on a folder of parts, through Dask. The rows never gather in one process."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import FileError, InputError
from evframe.belief import CredalPartition
from evframe.belief._sets import Array
from evframe.files import Model, Scaling, read_table, write_table
from evframe.files.archive._records import RunResult, RunSpec
from evframe.plugin import Algorithm, discover
from evframe.runs._run import collecting_warnings, fit_details
from evframe.runs.prepare._inputs import partial_labels
from evframe.runs.prepare._problem import make_estimator, usable_rows
from evframe.runs.prepare._roles import resolve_columns
from evframe.runs.present._export import result_columns
from evframe.runs.present._findings import Findings
from evframe.runs.present._tally import Tally

CONNECT_SECONDS = 3
_PART_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """A client of the scheduler at ``address``, or of a new ``local`` one; joblib uses it too."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install evframe[dask].") from None
    from joblib import parallel_config

    try:
        if address == "local":
            client = Client(host="127.0.0.1", dashboard_address=None, silence_logs=50)
        else:
            client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}.") from None
    with client:
        if not client.nthreads():
            raise InputError(f"The scheduler at {address} has no workers.")
        with parallel_config(backend="dask"):
            yield client


@dataclass(frozen=True)
class PartsResult:
    """What is left of a distributed run in this process: tallies, and the model."""

    title: str
    n_parts: int
    tally: Tally
    scores: Mapping[str, float]
    details: Mapping[str, Any]
    notes: list[str]
    warnings: list[str]
    model: Model
    seconds: float


@dataclass(frozen=True)
class _Part:
    path: Path
    spec: RunSpec
    options: Mapping[str, Any]

    def read(self) -> tuple[Any, Array, Array]:
        table, features = read_table(self.path, **self.options), self.spec.features or ()
        X = table.numbers(features)
        rows = usable_rows(table, features, X, self.spec.missing, [])
        return table, rows, X[rows]

    def moments(self) -> tuple[int, int, Array, Array, Array, Array]:
        table, _, X = self.read()
        return len(table), len(X), X.mean(axis=0), X.var(axis=0), X.min(axis=0), X.max(axis=0)

    def features(self, scaling: Scaling) -> Array:
        return scaling.apply(self.read()[2])

    def labels(self) -> Array:
        table, rows, _ = self.read()
        return np.asarray(partial_labels(table, self.spec))[rows]


def run_parts(
    client: Any, folder: Path, spec: RunSpec, options: Mapping[str, Any], out: Path | None
) -> PartsResult:
    """Fit on every part, and write one result part for each into the new folder ``out``."""
    import dask
    import dask.array as da

    started, registry = time.perf_counter(), discover()
    algorithm = registry.algorithm(spec.algorithm)
    paths = _check(folder, spec, algorithm, out)
    spec, notes = client.submit(_resolved, paths[0], spec, options).result()
    estimator, parts = make_estimator(algorithm, spec), [_Part(p, spec, options) for p in paths]
    summaries = dask.compute(*(dask.delayed(part.moments, pure=False)() for part in parts))
    lengths, sizes, *moments = map(np.array, zip(*summaries, strict=True))
    scaling = _scaling(sizes, *moments) if spec.scale else Scaling()

    def lazily(read: Any, *tail: int, dtype: Any = float) -> Any:
        blocks = (
            da.from_delayed(dask.delayed(partial(read, part), pure=False)(), (size, *tail), dtype)
            for part, size in zip(parts, sizes.tolist(), strict=True)
        )
        return da.concatenate(list(blocks)).persist()  # parsed once; workers spill it if need be

    X = lazily(partial(_Part.features, scaling=scaling), len(spec.features or ()))
    keywords = [entry.keyword for entry in algorithm.inputs if entry.kind == "partial_labels"]
    if spec.labels and not keywords:
        raise InputError(f"{algorithm.title} takes no partial labels.")
    inputs = {keywords[0]: lazily(_Part.labels, dtype=object)} if spec.labels else {}
    with collecting_warnings() as raised:
        estimator.fit(X, **inputs)

    blocks = estimator.partition_.map_blocks(_together, estimator.labels_)
    firsts = np.cumsum(lengths) - lengths
    with _new_folder(out) as draft:
        tasks = (
            dask.delayed(partial(_finish, part, draft, first), pure=False)(block)
            for part, first, block in zip(parts, firsts.tolist(), blocks, strict=True)
        )
        tallies, pairs = zip(*dask.compute(*tasks), strict=True)

    model = Model.from_estimator(
        estimator, spec.features, registry=registry, algorithm=algorithm.name
    )
    return PartsResult(
        algorithm.title,
        len(parts),
        Tally(estimator.partition_.frame, sum(tallies, Counter()), "clustering", spec.status_rule),
        _agreement(sum(pairs, Counter())),
        fit_details(estimator),
        notes,
        list(raised),
        replace(model, scaling=scaling, id=spec.id),
        time.perf_counter() - started,
    )


def _check(folder: Path, spec: RunSpec, algorithm: Algorithm, out: Path | None) -> list[Path]:
    if not algorithm.takes_dask:
        able = [name for name, each in discover().algorithms.items() if each.takes_dask]
        raise InputError(f"{algorithm.name} cannot run on parts. These can: {', '.join(able)}.")
    if spec.missing == "impute" or spec.inputs:
        raise InputError("A run on parts cannot impute blanks, or take further input files.")
    if out and (out.exists() or not out.parent.is_dir()):
        raise FileError(f"The result is a folder of parts, so {out} must be a new folder's name.")
    paths = [p.resolve() for p in folder.iterdir() if p.suffix.lower() in _PART_SUFFIXES]
    if not paths:
        raise InputError(f"{folder} holds no CSV or Parquet parts.")
    # part.10 comes after part.9
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.name))


def _resolved(path: Path, spec: RunSpec, options: Mapping[str, Any]) -> tuple[RunSpec, list[str]]:
    return resolve_columns(read_table(path, **options), spec)


def _scaling(sizes: Array, means: Array, variances: Array, lows: Array, highs: Array) -> Scaling:
    shares = sizes / sizes.sum()
    mean = shares @ means
    constant = lows.min(axis=0) == highs.max(axis=0)
    spread = np.sqrt(shares @ (variances + (means - mean) ** 2))
    return Scaling(np.where(constant, lows[0], mean), np.where(constant, 1, spread))


def _together(*values: Any) -> tuple[Any, ...]:
    return values


def _finish(
    part: _Part, folder: Path | None, first: int, block: tuple[CredalPartition, Array]
) -> tuple[Counter[Any], Counter[Any]]:
    (table, rows, _), (masses, labels) = part.read(), block
    result = RunResult(
        spec=part.spec, title="", task="clustering", rows=rows, masses=masses, labels=labels
    )
    if folder:
        columns = result_columns(table, result)
        if part.spec.id is None:
            columns["row"] += first
        write_table(folder / f"{part.path.name.removesuffix('.csv')}.csv", columns)
    findings = Findings(table, result)
    classes = () if findings.classes is None else findings.classes
    pairs = Counter(pair for pair in zip(classes, labels.tolist(), strict=False) if pair[0])
    return Counter(findings.tally.sizes), pairs


def _agreement(counts: Counter[Any]) -> dict[str, float]:
    """The adjusted Rand index, from how many rows have each (class, cluster)."""
    if counts.total() < 2:
        return {}

    def pairs(key: Any) -> int:
        groups: Counter[Any] = Counter()
        for cell, count in counts.items():
            groups[key(cell)] += count
        return sum(size * (size - 1) // 2 for size in groups.values())

    both, classes, clusters = pairs(lambda c: c), pairs(lambda c: c[0]), pairs(lambda c: c[1])
    chance, most = classes * clusters / pairs(lambda c: None), (classes + clusters) / 2
    return {"ARI": (both - chance) / (most - chance) if most != chance else 1.0}


@contextmanager
def _new_folder(path: Path | None) -> Iterator[Path | None]:
    """A folder that gets its name only once it is complete."""
    if path is None:
        yield None
        return
    draft = path.resolve().with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    draft.mkdir()
    try:
        yield draft
        os.rename(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
