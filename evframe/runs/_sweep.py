"""One parameter at several values, with criteria to choose by."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._warnings import collecting_warnings
from evframe.plots import Line, Listing, Plot
from evframe.plugin import ParameterInfo, Registry, discover
from evframe.runs._run import run
from evframe.tables._reader import as_table
from evframe.tasks import TASKS
from evframe.tasks._problem import make_estimator
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec

_MOST_VALUES = 100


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
        return Listing(
            f"Choosing {self.parameter}", columns, TASKS[self.results[0].task].sweep_advice
        )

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
    the rows. A classifier is judged by its held-out scores.

    Parameters
    ----------
    data, spec, registry
        As in :func:`run`.
    values, parameter
        The values to try, and the name of the method's parameter that takes them.
    n_jobs
        With ``joblib.parallel_config``, it spreads the values over threads, processes or a cluster.
    """
    from joblib import Parallel, delayed

    from evframe.learning._thread_limits import LIMITS_KEPT

    table = as_table(data)
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not values:
        raise InputError(f"There are no values of {parameter} to try.")
    specs = [replace(spec, parameters={**spec.parameters, parameter: value}) for value in values]
    for each in specs:  # refuse a bad value before any work
        make_estimator((registry or discover()).algorithm(spec.algorithm), each)
    # scikit-learn sets and restores process-wide state, which its calls on two threads can mix up.
    with LIMITS_KEPT, collecting_warnings():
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
    return result, TASKS[result.task].sweep_criteria(
        table, result, n_resamples, registry or discover()
    )
