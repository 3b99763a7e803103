"""Questions put to a finished run's model: the plugin's own views, and maps of the plane."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, PluginError, unknown_name
from evframe.belief._sets import Array
from evframe.model._recipe import Fitted
from evframe.plots import Grid, Listing, Plot, Points
from evframe.plots._generic import mass_map, region_map
from evframe.plots._theme import PALETTE_SIZE
from evframe.plugin import Registry, discover
from evframe.prepare._features import Features, matrix_of
from evframe.prepare._scaling import filled
from evframe.tables._reader import as_table
from evframe.tasks import TASKS
from evframe.tasks._result import RunResult
from evframe.tasks._row_task import RowTask, label_names

_GRID = 160
_MARGIN = 0.15
_MOST_MAPS = 16
_MOST_MAP_POINTS = 1500


class Viewer:
    """A run's estimator, rebuilt from its stored state, with the rows that it was fitted on.

    ``data``, ``result`` and ``file_rows`` are as in :class:`Findings`, and ``registry`` as in
    :func:`run`.

    >>> from evframe.runs import load_example, run
    >>> table, spec = load_example("two-moons")
    >>> Viewer(table, run(table, spec)).view("neighbors", row=0).title
    'Neighbours of 1'
    """

    def __init__(
        self,
        data: Any,
        result: RunResult,
        *,
        registry: Registry | None = None,
        file_rows: bool = False,
    ) -> None:
        registry = registry or discover()
        if result.model is None:
            raise InputError(f"This run has no model to ask. {result.no_model}")
        self._result, self._file_rows, self._task = result, file_rows, TASKS[result.task]
        if not isinstance(self._task, RowTask):
            raise InputError(f"A {result.task} has no views of rows.")
        algorithm, pipeline = registry.algorithm(result.algorithm), result.model._pipeline(registry)
        self._problem = self._task.problem(as_table(data), result.spec, algorithm)
        rows = self._task.learnt_rows(self._problem)
        if result.dissimilarities:
            pipeline = replace(pipeline, encoder=self._problem.encoder_for(None, rows))
        self._fitted = Fitted(pipeline, rows, pipeline.encoder.encode(self._problem.features))

    def view(self, name: str, **arguments: Any) -> Plot | Listing:
        """One of the algorithm's views. ``row`` and ``pair`` are positions in ``result.rows``."""
        views = {view.name: view for view in self._problem.algorithm.views}
        if name not in views:
            raise unknown_name("view", name, views)
        view = views[name]
        infos = {info.name: info for info in view.parameters()}
        for key, value in arguments.items():
            if key in infos:
                infos[key].check(value)
            elif key != view.takes:
                raise unknown_name("argument", key, infos)
        if view.takes == "grid":
            arguments["grid"] = self._grid()
        elif view.takes:
            rows, n = np.atleast_1d(arguments.get(view.takes, -1)), len(self._result.rows)
            if len(rows) != 1 + (view.takes == "pair") or rows.min() < 0 or rows.max() >= n:
                raise InputError(f"{view.title} needs a {view.takes}, counted from 0 to {n - 1}.")
        answer = view.load()(
            self._fitted.pipeline.estimator,
            self._problem.dataset(self._fitted, label_names(self._result), self._file_rows),
            **arguments,
        )
        if not isinstance(answer, Plot | Listing):
            raise PluginError(f"The view {name!r} returned a {type(answer).__name__}, not a Plot.")
        return (
            self._with_rows(answer) if view.takes == "grid" and isinstance(answer, Plot) else answer
        )

    def maps(self) -> list[Plot]:
        """For two features: the decision regions, then a map of each focal set's mass."""
        grid = self._grid()
        masses, _, verdicts = self._fitted.pipeline.answer(self._on_grid()[0])
        masses = masses._wrap(self._result.masses.frame, masses._storage)
        assignment = (
            verdicts.assignment(masses.frame)
            if verdicts
            else masses.assignment(self._result.spec.status_rule)
        )
        if masses.n_focal_sets <= _MOST_MAPS:
            sets = sorted(masses.focal_sets, key=masses._set_order)
        else:
            singletons = (frozenset([label]) for label in masses.frame.labels[:_MOST_MAPS])
            sets = [*singletons, masses.frame.omega]
        plots = [
            region_map(grid, masses.frame, assignment),
            *(mass_map(grid, masses, A) for A in sets),
        ]
        return [self._with_rows(plot) for plot in plots]

    def _plane(self) -> Array:
        if not self._task.has_maps(self._result):
            raise InputError("Maps need exactly two features, and a method that judges new rows.")
        return filled(matrix_of(self._problem.features))

    def _grid(self) -> Grid:
        features, extent = self._on_grid()
        return Grid(self._fitted.pipeline.encoder.encode(features), (_GRID, _GRID), extent)

    def _on_grid(self) -> tuple[Features, tuple[float, float, float, float]]:
        """Evenly spaced points in the table's own units, and the rectangle that they fill."""
        X = self._plane()
        margin = _MARGIN * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
        left, bottom = (X.min(axis=0) - margin).tolist()
        right, top = (X.max(axis=0) + margin).tolist()
        centers = (np.arange(_GRID) + 0.5) / _GRID
        x, y = np.meshgrid(left + centers * (right - left), bottom + centers * (top - bottom))
        pairs = zip(self._problem.features, (x, y), strict=True)
        features = Features(replace(f, values=values.ravel()) for f, values in pairs)
        return features, (left, right, bottom, top)

    def _with_rows(self, plot: Plot) -> Plot:
        X, classes = self._plane(), self._problem.y
        rows = np.arange(0, len(X), len(X) // _MOST_MAP_POINTS + 1)
        codes = self._result.labels[rows]
        if classes is not None:
            rows = rows[classes[rows] != ""]
            codes = np.searchsorted(np.unique(classes[classes != ""]), classes[rows])
        groups = ((k, rows[codes % PALETTE_SIZE == k]) for k in range(PALETTE_SIZE))
        clouds = [Points(X[r, 0], X[r, 1], color=k, size=0.8, rows=r) for k, r in groups if len(r)]
        x_label, y_label = self._result.spec.features or ()
        return replace(plot, layers=[*plot.layers, *clouds], x_label=x_label, y_label=y_label)
