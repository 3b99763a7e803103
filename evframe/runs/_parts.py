"""A folder of parts, through Dask. Each part takes the usual path, and the rows never gather."""

from __future__ import annotations

import math
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import FileError, InputError, NoRowsError
from evframe._warnings import collecting_warnings
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.files import Model, Scaling, Table, as_table, read_table, write_table
from evframe.files.archive._judge import Judged
from evframe.files.archive._records import RunResult, RunSpec
from evframe.files.tables._features import matrix_of
from evframe.learning._progress import report_progress
from evframe.plugin import discover
from evframe.runs._run import predict, run
from evframe.runs.prepare._fitting import fit_for, merged_scaling
from evframe.runs.prepare._inputs import partial_labels
from evframe.runs.prepare._problem import Problem, make_estimator
from evframe.runs.present._export import result_columns, write_result
from evframe.runs.present._findings import Findings
from evframe.runs.present._tally import Tally
from evframe.runs.tasks import TASKS
from evframe.runs.tasks._agreement import pair_counts
from evframe.runs.tasks._task import fit_details

CONNECT_SECONDS = 3
SAMPLE_ROWS = 100_000
"""A job is fitted on about this many rows, drawn from all the parts."""
_PART_SUFFIXES = (".csv", ".tsv", ".txt", ".part", ".parquet", ".pq")


@contextmanager
def connected(address: str) -> Iterator[Any]:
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
    """What is left in this process: tallies, and the model."""

    n_parts: int
    tally: Tally
    scores: Mapping[str, float]
    notes: Sequence[str]
    warnings: Sequence[str]
    model: Model
    details: Mapping[str, Any]
    sample: Findings | None = None
    """A job's fit on its sample."""


class _Counts(NamedTuple):
    """All that a part sends back."""

    frame: Frame
    promise: str
    sizes: Counter[Any]
    pairs: Counter[Any]
    warnings: Sequence[str]


@dataclass(frozen=True)
class _Part:
    path: Path
    options: Mapping[str, Any]

    def read(self) -> Table | None:
        try:
            return read_table(self.path, **self.options)
        except NoRowsError:
            return None

    def length(self) -> int:
        return len(self.read() or ())

    def problem(self, spec: RunSpec) -> Problem | None:
        table = self.read()
        return Problem.of(table, spec, discover().algorithm(spec.algorithm)) if table else None

    def sample(self, rows_per_byte: float, seed: int) -> Table | None:
        if (table := self.read()) is None:
            return None
        count = math.ceil(rows_per_byte * self.path.stat().st_size)
        rows = np.sort(np.random.default_rng([seed, len(table)]).permutation(len(table))[:count])
        return table._take(rows)


def run_parts(
    client: Any, folder: Path, spec: RunSpec, options: Mapping[str, Any], out: Path | None
) -> PartsResult:
    """Fit, and write one result part for each part into the new folder ``out``.

    A job is fitted on a sample, and its model then judges every part. A method that takes Dask is
    fitted on every row.
    """
    parts = _parts(folder, options, out)
    if spec.inputs:
        raise InputError("A run on parts takes no further input files.")
    if not spec.job:
        return _fit_on_all(client, parts, spec, out)
    rows_per_byte = SAMPLE_ROWS / sum(part.path.stat().st_size for part in parts)
    table = _joined(
        folder, _each(client, [partial(p.sample, rows_per_byte, spec.seed) for p in parts])
    )
    fitted = run(table, spec)
    if not (fitted.model and fitted.model.predicts):
        raise InputError(f"{spec.algorithm} cannot judge new rows, so it cannot run on parts.")
    found = predict_parts(
        client, fitted.model, folder, options, out, target=spec.target, missing=spec.missing
    )
    return replace(found, sample=Findings(table, fitted))


def predict_parts(
    client: Any,
    model: Model,
    folder: Path,
    options: Mapping[str, Any],
    out: Path | None,
    **choices: Any,
) -> PartsResult:
    """``predict`` on every part. A fusion's model needs each case's answers to be in one part."""
    parts = _parts(folder, options, out)
    numbered = out and model._judge is None and model.id is None
    lengths = _each(client, [part.length for part in parts]) if numbered else [0] * len(parts)
    firsts = (np.cumsum(lengths) - lengths).tolist()
    with _new_folder(out) as draft:
        pairs = zip(parts, firsts, strict=True)
        works = [partial(_predict, part, choices, draft, first) for part, first in pairs]
        counts = _each(client, works, _sent_once(client, model))
    return _summed(folder, counts, model, {}, (), ())


def _sent_once(client: Any, model: Model) -> Any:
    """As a task's result, which unlike scattered data outlives the workers that hold it."""
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return client.submit(lambda: model, pure=False)


def _predict(
    part: _Part, choices: Mapping[str, Any], folder: Path | None, first: int, model: Model
) -> _Counts | None:
    table = part.read()
    return _finish(part, table, predict(model, table, **choices), folder, first) if table else None


def _fit_on_all(client: Any, parts: list[_Part], spec: RunSpec, out: Path | None) -> PartsResult:
    import dask
    import dask.array as da

    algorithm, folder = discover().algorithm(spec.algorithm), parts[0].path.parent
    if not algorithm.takes_dask:
        able = [name for name, each in discover().algorithms.items() if each.takes_dask]
        raise InputError(f"{algorithm.name} cannot run on parts. These can: {', '.join(able)}.")
    if spec.missing == "impute":
        raise InputError("A run on parts cannot impute blanks. evframe cluster keeps them.")
    resolved = (client.submit(_resolved, part, spec, pure=False).result() for part in parts)
    if (first := next(filter(None, resolved), None)) is None:
        raise InputError(f"{folder} has no rows of data.")
    spec, notes = first
    surveys = _each(client, [partial(_survey, part, spec) for part in parts])
    parts = [part for part, survey in zip(parts, surveys, strict=True) if survey]
    lengths, sizes, scalings, constant = zip(*filter(None, surveys), strict=True)
    scaling = (
        merged_scaling(np.array(sizes), scalings, np.array(constant)) if spec.scale else Scaling()
    )

    def lazily(read: Callable[[_Part], Array], *tail: int, dtype: Any = float) -> Any:
        blocks = (
            da.from_delayed(dask.delayed(partial(read, part), pure=False)(), (size, *tail), dtype)
            for part, size in zip(parts, sizes, strict=True)
        )
        return da.concatenate(list(blocks)).persist()  # parsed once; workers spill it if need be

    X = lazily(partial(_features, spec, scaling), len(spec.features or ()))
    keywords = [entry.keyword for entry in algorithm.inputs if entry.kind == "partial_labels"]
    inputs = {keywords[0]: lazily(partial(_labels, spec), dtype=object)} if spec.labels else {}
    estimator = make_estimator(algorithm, spec)
    with collecting_warnings() as raised:
        estimator.fit(X, **inputs)
    blocks = estimator.partition_.map_blocks(Judged, estimator.labels_)
    with _new_folder(out) as draft:
        firsts = (np.cumsum(lengths) - lengths).tolist()
        tasks = (
            dask.delayed(partial(_finish_block, part, spec, draft, start), pure=False)(block)
            for part, start, block in zip(parts, firsts, blocks, strict=True)
        )
        counts = dask.compute(*tasks)
    model = Model.from_estimator(estimator, spec.features, algorithm=algorithm.name)
    model = replace(model, scaling=scaling, id=spec.id)
    return _summed(folder, counts, model, fit_details(estimator), notes, raised, spec.status_rule)


def _resolved(part: _Part, spec: RunSpec) -> tuple[RunSpec, Sequence[str]] | None:
    problem = part.problem(spec)
    return (problem.spec, problem.notes) if problem else None


def _survey(part: _Part, spec: RunSpec) -> tuple[int, int, Any, Array] | None:
    if (problem := part.problem(spec)) is None:
        return None
    constant = np.ptp(matrix_of(problem.features), axis=0) == 0
    return len(problem.table), len(problem.rows), fit_for(spec, None, problem.features), constant


def _features(spec: RunSpec, scaling: Scaling, part: _Part) -> Array:
    problem = part.problem(spec)
    assert problem
    return scaling._encode(problem.features)


def _labels(spec: RunSpec, part: _Part) -> Array:
    problem = part.problem(spec)
    assert problem
    return np.asarray(partial_labels(problem.table, spec))[problem.rows]


def _finish_block(
    part: _Part, spec: RunSpec, folder: Path | None, first: int, block: Judged
) -> _Counts:
    problem = part.problem(spec)
    assert problem
    result = TASKS[problem.algorithm.task].result(spec, discover(), problem.rows, block)
    return _finish(part, problem.table, result, folder, first)


def _finish(
    part: _Part, table: Table, result: RunResult, folder: Path | None, first: int
) -> _Counts:
    if folder:
        path = folder / f"{part.path.name.removesuffix('.csv')}.csv"
        if result.spec.job or result.spec.id:
            write_result(path, table, result)
        else:
            columns = result_columns(table, result)
            write_table(path, columns | {"row": columns["row"] + first})
    findings = Findings(table, result)
    pairs = Counter() if findings.classes is None else pair_counts(findings.classes, result.labels)
    return _Counts(
        result.masses.frame, result.promise, Counter(findings.tally.sizes), pairs, result.warnings
    )


def _summed(
    folder: Path,
    counts: Sequence[_Counts | None],
    model: Model,
    details: Mapping[str, Any],
    notes: Sequence[str],
    warnings: Sequence[str],
    rule: str = "interval_dominance",
) -> PartsResult:
    if not (found := [*filter(None, counts)]):
        raise InputError(f"{folder} has no rows of data.")
    task, frame = TASKS[discover().algorithm(model.algorithm).task], found[0].frame
    tally = Tally(
        frame, sum((each.sizes for each in found), Counter()), task.name, rule, found[0].promise
    )
    scores = task.scores_of_counts(sum((each.pairs for each in found), Counter()), frame)
    raised = dict.fromkeys([*warnings, *(text for each in found for text in each.warnings)])
    return PartsResult(len(found), tally, scores, notes, [*raised][:20], model, details)


def _each(client: Any, works: Sequence[Callable[..., Any]], *shared: Any) -> list[Any]:
    """A work whose worker dies is done again on another."""
    from distributed import as_completed

    futures = [client.submit(work, *shared, pure=False) for work in works]
    results = {}
    for future, result in as_completed(futures, with_results=True):
        results[future.key] = result
        report_progress(len(results))
    return [results[future.key] for future in futures]


def _joined(folder: Path, samples: Sequence[Table | None]) -> Table:
    """One table, whose columns are typed afresh: in one part alone, codes may pass for numbers."""
    import pandas as pd

    if not (tables := [*filter(None, samples)]):
        raise InputError(f"{folder} has no rows of data.")
    if odd := next((table for table in tables if set(table.names) != set(tables[0].names)), None):
        raise InputError(f"{odd.name} has other columns than {tables[0].name}.")
    joined = as_table(
        pd.concat([table.to_pandas() for table in tables], ignore_index=True), folder.name
    )
    # A counter has gaps in a sample, so the first part says which columns name the rows.
    naming = {c.name: c for c in tables[0] if c.role == "id"}
    columns = (
        replace(c, role="id", remark=naming[c.name].remark)
        if c.name in naming
        else replace(c, order=tables[0][c.name].order)
        for c in joined
    )
    return replace(joined, columns=tuple(columns), options=tables[0].options)


def _parts(folder: Path, options: Mapping[str, Any], out: Path | None) -> list[_Part]:
    if out and (out.exists() or not out.parent.is_dir()):
        raise FileError(f"The result is a folder of parts, so {out} must be a new folder's name.")
    paths = [
        p.resolve()
        for p in folder.iterdir()
        if p.suffix.lower() in _PART_SUFFIXES and p.name[0] not in "._"
    ]
    if not paths:
        raise InputError(f"{folder} holds no CSV or Parquet parts.")
    # part.10 comes after part.9
    paths.sort(key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.name))
    return [_Part(path, options) for path in paths]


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
        for unfinished in draft.glob(".*.part"):  # of a worker that died while it wrote
            unfinished.unlink()
        os.rename(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
