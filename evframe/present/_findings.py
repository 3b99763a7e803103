"""A result read together with its table: counts, sentences and plots, with no plugin needed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief import Assignment
from evframe.belief._sets import Array, row_blocks
from evframe.doubt._fences import Fence
from evframe.plots import Listing, Plane, Plot, partition_plot, profile_plot
from evframe.prepare._features import Feature, matrix_of, unit_of
from evframe.prepare._fitting import filled, fit_preparation
from evframe.prepare._kinds import unusable
from evframe.present import _row_lists, _story
from evframe.present._answer_columns import answer_columns
from evframe.present._groups import Group, Portraits, described
from evframe.present._tally import Tally
from evframe.tables._reader import as_table
from evframe.tasks import TASKS
from evframe.tasks._problem import RowNames
from evframe.tasks._records import RunResult
from evframe.tasks._roles import read_column
from evframe.tasks._task import Task

_MOST_GROUPS = 40
_MOST_TRAIT_LINES = 30


class Findings:
    """What the summary, the report and the app all say of a run. Rows count ``result.rows``.

    A row with no identifier is named by its number: in a job, or with ``file_rows``, the one that
    it has in the file, and otherwise from 1.

    >>> from evframe.runs import RunSpec, run
    >>> rows = [[0], [1], [8], [9]]
    >>> Findings(rows, run(rows, RunSpec("ecm", {"n_clusters": 2}))).tally.headline()
    '4 certain, 0 ambiguous, 0 outliers'
    """

    def __init__(self, data: Any, result: RunResult, *, file_rows: bool = False) -> None:
        self.table, self.result = as_table(data), result
        self.row_names: Sequence[str] = RowNames(
            self.table, result.spec.id, result.rows, file_rows or result.spec.job
        )
        self.task: Task = TASKS[result.task]
        self.has_columns = self.task.has_features and not result.dissimilarities

    # The answers

    @cached_property
    def assignment(self) -> Assignment:
        """Each row's set."""
        return self.result.assignment()

    @cached_property
    def tally(self) -> Tally:
        """How many rows each set has."""
        (sets, which), result = self.assignment, self.result
        sizes = dict(zip(sets, np.bincount(which).tolist(), strict=True))
        return Tally(
            result.masses.frame, sizes, result.task, result.spec.status_rule, result.promise
        )

    @cached_property
    def intervals(self) -> Array:
        """The belief and the plausibility of each row's label, as two columns."""
        masses, parts = self.result.masses, []
        for rows in row_blocks(len(masses), len(masses.frame)):
            block, own = masses[rows], self.result.labels[rows, None]
            tables = (block.singletons(), block.contour())
            parts.append(np.hstack([np.take_along_axis(table, own, axis=1) for table in tables]))
        return np.concatenate(parts)

    @cached_property
    def answers(self) -> dict[str, Array]:
        """The columns of a job's table that follow the user's own, for the rows of the result."""
        return answer_columns(self)

    @cached_property
    def classes(self) -> Array | None:
        """Each row's true class, as text."""
        return self.task.true_classes(self.table, self.result)

    @cached_property
    def truth(self) -> Array | None:
        """The same as positions in the frame, or -1. A clustering has none."""
        import pandas as pd

        if self.classes is None or self.task.names_are_arbitrary:
            return None
        return pd.Index([*map(str, self.result.masses.frame)]).get_indexer(self.classes)

    # In words

    def story(self) -> list[str]:
        """The findings, in a few plain sentences."""
        return [*_story.story(self)]

    def promise(self) -> str:
        """What "certain" promises, and what that rests on."""
        return _story.promise(self)

    def warnings(self) -> list[str]:
        """``result.warnings``, with any that an earlier release did not store there."""
        return [*dict.fromkeys([*self.result.warnings, *_story.cautions(self)])]

    def _roles(self) -> dict[str, list[str]]:
        """The table's columns by the part that they played. Every column is named."""
        spec = self.result.spec
        used = [*filter(None, (spec.source, spec.answer)), *(spec.features or ())]
        single = {"Identifier": spec.id, "True answer": spec.target, "Known labels": spec.labels}
        reasons = dict.fromkeys(spec.ignore, "by your choice") | dict(self.result.left_out)
        unused = (c for c in self.table if c.name not in {*used, *single.values()})
        roles = {
            "Used": used,
            "Not used": [
                f"{c.name} ({reasons.get(c.name) or c.remark or 'by your choice'})" for c in unused
            ],
            **{role: [name] for role, name in single.items() if name},
        }
        return {role: names for role, names in roles.items() if names}

    def scores_title(self) -> str:
        """Where the scores come from."""
        return self.task.scores_title(self.result)

    def sentence(self, row: int) -> str:
        """One row's result in plain words."""
        return _story.row_sentence(self, row)

    def row_story(self, row: int) -> list[str]:
        """That sentence; and what makes an outlier one, who dissents, and what the truth is."""
        sentences, result, (sets, which) = [self.sentence(row)], self.result, self.assignment
        if (
            not sets[which[row]]
            and self.has_columns
            and (odd := self._oddities(np.array([row]))[0])
        ):
            sentences.append(f"What makes it one: {odd}.")
        if "dissenting" in self.answers and (dissent := self.answers["dissenting"][row]):
            sentences.append(f"Dissenting: {dissent.replace('|', ', ')}.")
        if self.classes is not None and self.classes[row]:
            sentences.append(self.task.truth_sentence(self.classes, result, row))
        return sentences

    def _oddities(self, rows: Array) -> list[str]:
        """For each of these rows, the values that are far from those of its own group."""
        texts = []
        for row, found in zip(
            rows, self._portraits.unusual(rows, self.result.spec.features or ()), strict=True
        ):
            values = "; ".join(
                f"{f.name} is {f.text(f.values[row])} (usually {usual})" for f, usual, _ in found
            )
            texts.append(
                f"a rare combination: {values}" if found and not found[0].alone else values
            )
        return texts

    @cached_property
    def groups(self) -> list[Group]:
        """Each cluster or class that has rows, described by the user's columns; the first 40.

        Where true classes are known, a class is the rows that truly belong to it.
        """
        result, (labels, members) = self.result, self._grouping
        sizes = np.bincount(labels[members], minlength=len(result.masses.frame))
        total = np.count_nonzero(members) if self._by_truth else len(result.rows)
        portraits = Portraits(self._describing, labels, members) if self.has_columns else None
        groups = []
        for k in np.flatnonzero(sizes)[:_MOST_GROUPS].tolist():
            traits = portraits.traits(k) if portraits else []
            stability = np.nan if result.stability is None else float(result.stability[k])
            sentence = described(traits) if traits and np.count_nonzero(sizes) > 1 else ""
            name, size = str(result.masses.frame.labels[k]), int(sizes[k])
            groups.append(Group(name, k, size, size / total, stability, sentence, traits))
        return groups

    @property
    def _by_truth(self) -> bool:
        return self.task.learns_classes and self.truth is not None and bool((self.truth >= 0).any())

    @cached_property
    def _grouping(self) -> tuple[Array, Array]:
        """The group by which each row is described, and whether it belongs to one."""
        if self._by_truth and self.truth is not None:
            return self.truth, self.truth >= 0
        return self.result.labels, ~self._is_outlier

    @cached_property
    def _is_outlier(self) -> Array:
        sets, which = self.assignment
        return np.array([not members for members in sets])[which]

    def _grouped_title(self, title: str) -> str:
        if not self.task.learns_classes:
            return title
        return f"{title}, by {'true' if self._by_truth else 'predicted'} class"

    # Small tables

    def typical_values(self) -> Listing:
        """Each group's medians and commonest categories, for the columns that differ most."""
        traits = list(zip(*(group.traits for group in self.groups), strict=True))
        traits.sort(key=lambda line: -max(trait.gap for trait in line))
        lines, used = traits[:_MOST_TRAIT_LINES], set(self.result.spec.features or ())
        names = [t.column if t.column in used else f"{t.column} (not used)" for t, *_ in lines]
        columns = {
            group.name: [line[k].typical for line in lines] for k, group in enumerate(self.groups)
        }
        caption = "Medians, and the commonest category. The columns that differ most come first."
        return Listing(
            self._grouped_title("Typical values"), {"your column": names, **columns}, caption
        )

    def doubtful(self, count: int = 15) -> Listing:
        """The rows whose label is in the most doubt."""
        return _row_lists.doubtful(self, count)

    def disputed(self, count: int = 15) -> Listing:
        """A fusion's cases on which some source dissents, or else the doubtful rows."""
        found = _row_lists.disputed(self, count)
        return self.doubtful(count) if found is None else found

    def outliers(self, count: int = 15) -> Listing | None:
        """A job's strangest rows, with the columns that make them so; all that have a wild cell."""
        return _row_lists.outliers(self, count)

    def suspects(self, count: int = 15) -> Listing | None:
        """The given labels that held-out models found least likely."""
        return _row_lists.suspects(self, count)

    def _to_check(self, count: int = 15) -> list[Listing]:
        """Of the doubtful or disputed rows, the outliers and the labels that look wrong, any."""
        found = (self.disputed(count), self.outliers(count), self.suspects(count))
        return [listing for listing in found if listing]

    # The columns, and plots of them

    @cached_property
    def _columns(self) -> list[Feature]:
        """The features, as the model reads them: new rows alone may not show a column's kind."""
        spec, rows, model = self.result.spec, self.result.rows, self.result._answering_model
        if model and model._preparation:
            features = model._features_in(self.table)
        else:
            features = [self._read(name) for name in spec.features or ()]
        return [f if len(rows) == len(self.table) else f.take(rows) for f in features]

    def _read(self, name: str) -> Feature:
        try:
            return read_column(self.table, name, self.result.spec)
        except InputError:  # only the model could read it, and a project has none for new rows
            return Feature.of_categories(self.table[name])

    @cached_property
    def _describing(self) -> list[Feature]:
        """Every column that can describe a group, used or not."""
        spec, found = self.result.spec, {feature.name: feature for feature in self._columns}
        skipped = {spec.id, spec.labels, spec.target if self.task.learns_classes else None}
        for name in self.table.names:
            with suppress(InputError):  # a column that the run did not need may have bad cells
                if (
                    name not in found
                    and name not in skipped
                    and (feature := unusable(self.table, name, spec)[0])
                ):
                    found[name] = feature.take(self.result.rows)
        return [found[name] for name in self.table.names if name in found]

    @cached_property
    def _portraits(self) -> Portraits:
        """Of the groups that the rows were put in."""
        return Portraits(self._describing, self.result.labels, ~self._is_outlier, self._fences)

    @cached_property
    def _fences(self) -> dict[str, Fence]:
        model = self.result._answering_model
        if not (model and model._judge and model._judge.fences):
            return {}
        return {self.table[name].name: fence for name, fence in model._fences().items()}

    @cached_property
    def _n_wild_rows(self) -> int:
        fenced = ((self._fences[f.name], f) for f in self._columns if f.name in self._fences)
        return int(np.any([fence.wildness(f.values) for fence, f in fenced], axis=0).sum())

    @cached_property
    def features(self) -> Array:
        """The features in the table's own units, with blanks filled in. Categories are codes."""
        X = matrix_of(self._columns).astype(float, copy=False)
        return X if self.result.spec.missing in ("refuse", "drop") else filled(X)

    @cached_property
    def _points(self) -> Array:
        """The rows as a job prepares them, for projections."""
        return fit_preparation(self._columns, scale=self.result.spec.scale)._encode(self._columns)

    @cached_property
    def plane(self) -> Plane:
        """The usual two coordinates for the rows."""
        result, names = self.result, self.result.spec.features or ()
        if not self.task.has_features:
            assert result._verdicts
            return Plane(
                result._verdicts.outlier_score,
                result._verdicts.confidence,
                "conflict",
                "confidence",
            )
        if result.dissimilarities:
            return Plane.of_dissimilarities(self.features)
        undrawable = any(f.kind != "number" or unit_of(f.values) > 1 for f in self._columns)
        if result.spec.job and (len(names) > 2 or undrawable):
            return Plane.separating(self._points, result.labels)
        return Plane.of_features(self.features, names, result.centers, scale=result.spec.scale)

    def scatter(self, plane: Plane | None = None, **options: Any) -> Plot:
        """:func:`~evframe.plots.partition_plot` of this run, on ``plane`` or the usual one."""
        options = {"halves": self.result.spec.job, **options, "assignment": self.assignment}
        rule = self.result.spec.status_rule
        return partition_plot(self.result.masses, plane or self.plane, rule=rule, **options)

    def profiles(self) -> Plot | None:
        """What sets each group apart, among the columns of numbers."""
        numbers = (
            [k for k, f in enumerate(self._columns) if f.kind == "number"]
            if self.has_columns
            else []
        )
        if not numbers:
            return None
        X = self.features if len(numbers) == len(self._columns) else self.features[:, numbers]
        names = [self._columns[k].name for k in numbers]
        labels, members = self._grouping
        if self._by_truth and not members.all():
            X, labels = X[members], labels[members]
        plot = profile_plot(X, names, labels, self.result.masses.frame.labels)
        return replace(plot, title=self._grouped_title(plot.title))
