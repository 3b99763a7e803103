"""One parameter at several values, with criteria to choose by."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evframe._errors import EvframeError, InputError
from evframe.belief import CredalPartition
from evframe.files import as_table
from evframe.files.archive._records import RunResult, RunSpec
from evframe.plots import Line, Listing, Plot
from evframe.plugin import ParameterInfo, Registry, discover
from evframe.runs._run import partition_of, run
from evframe.runs.prepare._problem import Problem, make_estimator

_MOST_VALUES = 100
_SUBSAMPLE = 0.8
_SILHOUETTE_ROWS = 2000
_ADVICE = {
    "clustering": (
        "Look for low nonspecificity, and a high silhouette and stability. They disagree at "
        "times, so look at each candidate too. Nonspecificity also falls wherever the method "
        "allows fewer groups of clusters."
    ),
    "classification": "Scores on held-out rows. Higher is better.",
}


@dataclass(frozen=True, eq=False)
class Sweep:
    """A run for each value, and each criterion's value for each run (NaN where it has none)."""

    parameter: str
    values: Sequence[Any]
    results: Sequence[RunResult]
    criteria: Mapping[str, Sequence[float]]

    def listing(self) -> Listing:
        """The criteria as a table."""
        columns = {self.parameter: self.values, **self.criteria}
        return Listing(f"Choosing {self.parameter}", columns, _ADVICE[self.results[0].task])

    def plot(self) -> Plot:
        """The criteria as curves."""
        x = np.arange(len(self.values))
        lines = [
            Line(x, np.array(values), name, k, marked=True)
            for k, (name, values) in enumerate(self.criteria.items())
        ]
        ticks = [*map(str, self.values)]
        table = self.listing()
        return Plot(table.title, lines, self.parameter, caption=table.caption, x_ticks=ticks)


def sweep(
    data: Any,
    spec: RunSpec,
    values: Iterable[Any],
    parameter: str = "n_clusters",
    *,
    n_resamples: int = 5,
    n_jobs: int | None = None,
    registry: Registry | None = None,
) -> Sweep:
    """Run ``spec`` once for each value of a parameter.

    A clusterer is judged by its mean nonspecificity, the silhouette of its labels, and their
    stability: the mean adjusted Rand index against fits on ``n_resamples`` random four fifths of
    the rows. A classifier is judged by its held-out scores. The values run through joblib, so
    ``n_jobs`` and ``joblib.parallel_config`` spread them over threads, processes or a cluster.
    """
    from joblib import Parallel, delayed

    table = as_table(data)
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not values:
        raise InputError(f"There are no values of {parameter} to try.")
    specs = [replace(spec, parameters={**spec.parameters, parameter: value}) for value in values]
    for each in specs:  # refuse a bad value before any work
        make_estimator((registry or discover()).algorithm(spec.algorithm), each)
    points = Parallel(n_jobs, prefer="threads")(
        delayed(_point)(table, each, parameter, n_resamples, registry) for each in specs
    )
    names = dict.fromkeys(name for _, criteria in points for name in criteria)
    criteria = {name: [found.get(name, np.nan) for _, found in points] for name in names}
    return Sweep(parameter, values, [result for result, _ in points], criteria)


def parse_values(info: ParameterInfo, text: str) -> list[Any]:
    """The values that ``2..6`` or ``1.5, 2, 3`` stands for."""
    if span := re.fullmatch(r"\s*(-?\d+)\s*(?:\.\.|:|to)\s*(-?\d+)\s*", text):
        values = range(int(span[1]), int(span[2]) + 1)
        if not 0 < len(values) <= _MOST_VALUES:
            raise InputError(f"A sweep takes 1 to {_MOST_VALUES} values, not {text.strip()}.")
        return [info.parse(str(value)) for value in values]
    return [info.parse(part) for part in text.split(",")]


def _point(
    table: Any, spec: RunSpec, parameter: str, n_resamples: int, registry: Registry | None
) -> tuple[RunResult, dict[str, float]]:
    try:
        result = run(table, spec, registry=registry)
    except InputError as error:
        raise InputError(f"With {parameter} = {spec.parameters[parameter]}: {error}") from None
    if not isinstance(result.masses, CredalPartition):
        return result, {k: v for k, v in result.scores.items() if k != "mean set size"}
    problem = Problem.of(table, result.spec, (registry or discover()).algorithm(spec.algorithm))
    criteria = {
        "nonspecificity": result.masses.mean_nonspecificity(),
        "silhouette": _silhouette(problem, result),
        "stability": _stability(problem, result, n_resamples),
    }
    return result, criteria | dict(result.scores)


def _silhouette(problem: Problem, result: RunResult) -> float:
    from sklearn.metrics import silhouette_score

    rows = np.random.default_rng(problem.spec.seed).permutation(len(problem.rows))[
        :_SILHOUETTE_ROWS
    ]
    X, labels = problem.prepared(None, problem.training_rows).X[rows], result.labels[rows]
    if not 1 < len(set(labels)) < len(rows):
        return np.nan
    if problem.dissimilarities:
        return float(
            silhouette_score(X[:, rows] * (1 - np.eye(len(rows))), labels, metric="precomputed")
        )
    return float(silhouette_score(X - X.mean(axis=0), labels))


def _stability(problem: Problem, result: RunResult, n_resamples: int) -> float:
    from sklearn.metrics import adjusted_rand_score

    rng, n, scores = np.random.default_rng(problem.spec.seed), len(problem.rows), []
    for _ in range(n_resamples):
        rows = np.sort(rng.choice(n, round(_SUBSAMPLE * n), replace=False))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the fit on all the rows has said it once
                labels = partition_of(problem.fit(rows))[1]
        except EvframeError:  # too few rows are left for these settings
            continue
        scores.append(adjusted_rand_score(result.labels[rows], labels))
    return float(np.mean(scores)) if scores else np.nan
