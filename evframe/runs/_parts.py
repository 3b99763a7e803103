"""A folder of parts, through Dask. Each part takes the usual path, and the rows never gather."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe._warnings import collecting_warnings
from evframe.belief._sets import Array
from evframe.doubt._drift import Survey
from evframe.doubt._trials import ErrorRate
from evframe.learning._progress import report_progress
from evframe.model._judge import RowAnswers
from evframe.model._model import Model
from evframe.plugin import discover
from evframe.prepare._features import matrix_of
from evframe.prepare._scaling import ScaledNumbers, Scaling, merged_scaling
from evframe.present._export import result_columns, write_result
from evframe.present._findings import Findings
from evframe.present.sets._tally import Tally
from evframe.runs._part_files import Part, joined, new_folder, parts_in
from evframe.runs._predict import answered, drift_of, survey_of
from evframe.runs._run import run
from evframe.tables._table import Table
from evframe.tables._writer import write_table
from evframe.tasks import TASKS
from evframe.tasks._inputs import partial_labels
from evframe.tasks._problem import make_estimator
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec
from evframe.tasks._task import fit_details

CONNECT_SECONDS = 3
SAMPLE_ROWS = 100_000
"""A job is fitted on about this many rows, drawn from all the parts."""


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
    objections: Sequence[str] = ()
    """What contradicts the promise, in all the parts together."""


class _Counts(NamedTuple):
    """All that a part sends back."""

    tally: Tally
    sums: Counter[Any]
    warnings: Sequence[str]
    rates: Sequence[ErrorRate]
    broken: Callable[..., Iterator[str]]
    survey: Survey | None = None


def run_parts(
    client: Any,
    folder: Path,
    spec: RunSpec,
    options: Mapping[str, Any],
    out: Path | None,
    on_fitted: Callable[[Model], None] = lambda model: None,
) -> PartsResult:
    """Fit, and write one result part for each part into the new folder ``out``.

    A job is fitted on a sample, and its model then judges every part. A method that takes Dask is
    fitted on every row. ``on_fitted`` gets the model before any part is written.
    """
    parts = parts_in(folder, options, out)
    if spec.inputs:
        raise InputError("A run on parts takes no further input files.")
    if not spec._preset.gives_verdicts:
        return _fit_on_all(client, parts, spec, out, on_fitted)
    rows_per_byte = SAMPLE_ROWS / sum(part.path.stat().st_size for part in parts)
    samples = _each(client, [partial(part.sample, rows_per_byte, spec) for part in parts])
    table = joined(folder, samples, spec)
    fitted = run(table, replace(spec, reasons=False))
    if not (fitted.model and fitted.model.predicts):
        raise InputError(f"{spec.algorithm} cannot judge new rows, so it cannot run on parts.")
    on_fitted(fitted.model)
    choices = {name: getattr(spec, name) for name in ("target", "missing", "reasons")}
    found = predict_parts(client, fitted.model, folder, options, out, **choices)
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
    parts = parts_in(folder, options, out)
    numbered = out and model._judge is None and model.id is None
    lengths = _each(client, [part.length for part in parts]) if numbered else [0] * len(parts)
    firsts = (np.cumsum(lengths) - lengths).tolist()
    with new_folder(out) as draft:
        pairs = zip(parts, firsts, strict=True)
        works = [partial(_predict, part, choices, draft, first) for part, first in pairs]
        counts = _each(client, works, _sent_once(client, model))
    found, parts_counts = _summed(folder, counts, model, {}, (), ()), [*filter(None, counts)]
    surveys = [each.survey for each in parts_counts if each.survey]
    objections, notes = drift_of(model, reduce(Survey.plus, surveys) if surveys else None)
    if model._judge and model._judge.promise:
        each_kind = zip(*(each.rates for each in parts_counts), strict=True)
        rates, task = [sum(kind, ErrorRate()) for kind in each_kind], TASKS[found.tally.task]
        objections = [*parts_counts[0].broken(model._judge.promise, rates, task), *objections]
    return replace(found, notes=notes, objections=objections)


def _sent_once(client: Any, model: Model) -> Any:
    """As a task's result, which unlike scattered data outlives the workers that hold it."""
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return client.submit(lambda: model, pure=False)


def _predict(
    part: Part, choices: Mapping[str, Any], folder: Path | None, first: int, model: Model
) -> _Counts | None:
    if not (table := part.read()):
        return None
    result, columns = answered(model, table, **choices)
    survey = survey_of(model, result, columns)
    return _finish(part, table, result, folder, first)._replace(survey=survey)


def _fit_on_all(
    client: Any,
    parts: list[Part],
    spec: RunSpec,
    out: Path | None,
    on_fitted: Callable[[Model], None],
) -> PartsResult:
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

    def lazily(read: Callable[[Part], Array], *tail: int, dtype: Any = float) -> Any:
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
    model = Model.from_estimator(estimator, spec.features, algorithm=algorithm.name)
    model = replace(model, scaling=scaling, id=spec.id)
    on_fitted(model)
    blocks = estimator.partition_.map_blocks(RowAnswers, estimator.labels_)
    with new_folder(out) as draft:
        firsts = (np.cumsum(lengths) - lengths).tolist()
        tasks = (
            dask.delayed(partial(_finish_block, part, spec, draft, start), pure=False)(block)
            for part, start, block in zip(parts, firsts, blocks, strict=True)
        )
        counts = dask.compute(*tasks)
    return _summed(folder, counts, model, fit_details(estimator), notes, raised)


def _resolved(part: Part, spec: RunSpec) -> tuple[RunSpec, Sequence[str]] | None:
    problem = part.problem(spec)
    return (problem.spec, problem.notes) if problem else None


def _survey(part: Part, spec: RunSpec) -> tuple[int, int, Any, Array] | None:
    if (problem := part.problem(spec)) is None:
        return None
    constant = np.ptp(matrix_of(problem.features), axis=0) == 0
    encoder = problem.encoder_for(None, problem.training_rows)
    assert isinstance(encoder, ScaledNumbers)
    return len(problem.table), len(problem.rows), encoder.scaling, constant


def _features(spec: RunSpec, scaling: Scaling, part: Part) -> Array:
    problem = part.problem(spec)
    assert problem
    return ScaledNumbers(scaling).encode(problem.features)


def _labels(spec: RunSpec, part: Part) -> Array:
    problem = part.problem(spec)
    assert problem
    return np.asarray(partial_labels(problem.table, spec))[problem.rows]


def _finish_block(
    part: Part, spec: RunSpec, folder: Path | None, first: int, block: RowAnswers
) -> _Counts:
    problem = part.problem(spec)
    assert problem
    result = TASKS[problem.algorithm.task].result(spec, discover(), problem.rows, block)
    return _finish(part, problem.table, result, folder, first)


def _finish(
    part: Part, table: Table, result: RunResult, folder: Path | None, first: int
) -> _Counts:
    if folder:
        path = folder / part.result_name
        if result.spec._preset.keeps_own_columns or result.spec.id:
            write_result(path, table, result)
        else:
            columns = result_columns(table, result)
            write_table(path, columns | {"row": columns["row"] + first})
    findings = Findings(table, result)
    of_this_part = {findings.tally.advice(), *findings.objections()}
    warnings = [text for text in result.warnings if text not in of_this_part]
    return _Counts(findings.tally, findings._sums(), warnings, findings._rates, findings._broken)


def _summed(
    folder: Path,
    counts: Sequence[_Counts | None],
    model: Model,
    details: Mapping[str, Any],
    notes: Sequence[str],
    warnings: Sequence[str],
) -> PartsResult:
    if not (found := [*filter(None, counts)]):
        raise InputError(f"{folder} has no rows of data.")
    tally = reduce(lambda total, more: total._plus(more), (each.tally for each in found))
    scores = TASKS[tally.task].scores_of_counts(
        sum((each.sums for each in found), Counter()), tally.frame
    )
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
