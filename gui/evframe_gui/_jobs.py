"""What the app asks of its worker process. Nothing here imports Qt."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from evframe._frontend import Combination, Review, keeping_model
from evframe.files import Model, SourceTable, Table
from evframe.plots import Listing, Plot
from evframe.plugin import Algorithm, ParameterInfo, discover
from evframe.runs import Findings, RunResult, Viewer, predict, recalibrate


class Forms(NamedTuple):
    """The fields that an algorithm and each of its views offer."""

    parameters: tuple[ParameterInfo, ...]
    job_parameters: tuple[ParameterInfo, ...]
    views: Mapping[str, tuple[ParameterInfo, ...]]


def forms(name: str) -> Forms:
    def shown(infos: tuple[ParameterInfo, ...]) -> tuple[ParameterInfo, ...]:
        return tuple(info for info in infos if not info.hidden and info.name != "random_state")

    algorithm = discover().algorithm(name)
    views = {view.name: shown(view.parameters()) for view in algorithm.views}
    return Forms(shown(algorithm.parameters()), shown(_job_parameters(algorithm)), views)


def _job_parameters(algorithm: Algorithm) -> tuple[ParameterInfo, ...]:
    """With the defaults that a job starts from. It chooses any number of clusters itself."""

    def in_a_job(info: ParameterInfo) -> ParameterInfo:
        if info.name == "n_clusters" and "auto" not in info.choices:
            return replace(info, default="auto", choices=("auto", *info.choices))
        return replace(info, default=algorithm.recommended.get(info.name, info.default))

    return tuple(map(in_a_job, algorithm.parameters()))


class ShownRun:
    """What may be asked of a finished run."""

    def __init__(self, table: Table, result: RunResult) -> None:
        self._table, self._result = table, result

    def view(self, name: str, /, **arguments: Any) -> Plot | Listing:
        return self._viewer.view(name, **arguments)

    def maps(self) -> list[Plot]:
        return self._viewer.maps()

    def reasons(self, rows: Any) -> list[str]:
        return [*self.review.reasons_for(rows)[rows]]

    @cached_property
    def _viewer(self) -> Viewer:
        return Viewer(self._table, self._result, file_rows=True)

    @cached_property
    def review(self) -> Review:
        return Review(Findings(self._table, self._result))


_shown: dict[int, ShownRun] = {}


def ask(table: Table, key: int, result: RunResult | None, question: Callable[..., Any]) -> Any:
    """``question(the run)``. ``None`` means that the run must be sent along."""
    if key not in _shown:
        if result is None:
            return None
        _shown.clear()
        _shown[key] = ShownRun(table, result)
    return question(_shown[key])


def for_export(
    table: Table, result: RunResult, views: Sequence[str], rows: Any
) -> tuple[list[Plot | Listing], Any]:
    """These views; and a column of reasons that is filled for these rows, if there are any."""
    shown = ShownRun(table, result)
    reasons = shown.review.reasons_for(rows) if len(rows) else None
    return [shown.view(name) for name in views], reasons


class Fused(NamedTuple):
    fusion: Combination
    disagreement: Listing | None


def fused(sources: SourceTable, rule: str) -> Fused:
    fusion = Combination.of(Combination.with_rest_unknown(sources), rule)
    return Fused(fusion, fusion.disagreement())


def predicted(table: Table, model: Model, target: str | None, missing: str) -> RunResult:
    missing = "drop" if missing == "drop" else "refuse"
    return keeping_model(predict(model, table, target=target, missing=missing), model)


def recalibrated(table: Table, model: Model, target: str) -> RunResult:
    return recalibrate(model, table, target)
