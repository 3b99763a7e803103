"""What the app asks of its worker process. Nothing here imports Qt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from evframe._frontend import Combination
from evframe.files import Model, SourceTable, Table
from evframe.plots import Listing
from evframe.plugin import Algorithm, ParameterInfo, discover
from evframe.runs import RunResult, RunSpec, Viewer, predict, recalibrate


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


_viewers: dict[int, Viewer] = {}


def ask(
    table: Table, key: int, result: RunResult | None, view: str | None, arguments: dict[str, Any]
) -> Any:
    """A view of a run, or its maps. ``None`` means that the run must be sent along."""
    if key not in _viewers:
        if result is None:
            return None
        _viewers.clear()
        _viewers[key] = Viewer(table, result, file_rows=True)
    return _viewers[key].maps() if view is None else _viewers[key].view(view, **arguments)


def views(table: Table, result: RunResult, names: list[str]) -> list[Any]:
    viewer = Viewer(table, result, file_rows=True)
    return [viewer.view(name) for name in names]


class Fused(NamedTuple):
    fusion: Combination
    disagreement: Listing | None


def fused(sources: SourceTable, rule: str) -> Fused:
    fusion = Combination.of(Combination.with_rest_unknown(sources), rule)
    return Fused(fusion, fusion.disagreement())


def predicted(table: Table, model: Model, spec: RunSpec) -> RunResult:
    """The model on another table, scored if that table has the true classes too."""
    target = (
        spec.target if spec.target in table.names and table[spec.target].remark != "empty" else None
    )
    return predict(
        model, table, target=target, missing="drop" if spec.missing == "drop" else "refuse"
    )


def recalibrated(table: Table, model: Model, target: str) -> Model | None:
    return recalibrate(model, table, target).model
