"""The one path from a table and a spec to a result."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evframe._errors import InputError
from evframe._warnings import collecting_warnings
from evframe.plugin import Registry, discover
from evframe.present._findings import Findings
from evframe.tables._reader import as_table
from evframe.tables._table import Table
from evframe.tasks import TASKS
from evframe.tasks._result import RunResult
from evframe.tasks._spec import HOLDING_OUT, RunSpec


def run(data: Any, spec: RunSpec, *, registry: Registry | None = None) -> RunResult:
    """Fit an algorithm to a table, a path, a DataFrame or an array, as ``evframe run`` does.

    Parameters
    ----------
    data
        The table, as :func:`~evframe.files.as_table` takes it.
    spec
        What to run, and which columns play which part.
    registry
        The plugins, if not the installed ones.

    Examples
    --------
    >>> run([[0], [1], [8], [9]], RunSpec("ecm", {"n_clusters": 2})).status().tolist()
    ['certain', 'certain', 'certain', 'certain']
    """
    table, found = as_table(data), registry or discover()
    algorithm = found.algorithm(spec.algorithm)
    task = TASKS[algorithm.task]
    is_job = spec._preset.gives_verdicts or "job" not in task.settings
    given = [name for name in (*HOLDING_OUT, "within", "above") if getattr(spec, name) is not None]
    for name in [*given, "reasons"] if spec.reasons else given:
        if name not in task.settings or not is_job:
            jobs = [each.command for each in TASKS.values() if name in each.settings]
            takes = f"job {jobs[0]} takes" if len(jobs) == 1 else f"jobs {' and '.join(jobs)} take"
            raise InputError(f"Only the {takes} {name!r}.")
    return attended(table, lambda: task.solve(table, spec, algorithm, found))


def attended(table: Table, work: Callable[[], RunResult]) -> RunResult:
    started = time.perf_counter()
    with collecting_warnings() as raised:
        result = work()
    result = replace(
        result, warnings=(*result.warnings, *raised), seconds=time.perf_counter() - started
    )
    return replace(result, warnings=tuple(Findings(table, result).warnings()))
