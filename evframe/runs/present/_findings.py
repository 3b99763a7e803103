"""A result read together with its table: counts, sentences and plots, with no plugin needed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import listed
from evframe.belief import Assignment
from evframe.belief._sets import Array, row_blocks
from evframe.files import Scaling, as_table
from evframe.files.archive._records import RunResult
from evframe.plots import Listing, Plane, Plot, partition_plot, profile_plot
from evframe.runs.prepare._inputs import class_names
from evframe.runs.prepare._problem import RowNames, take
from evframe.runs.present._tally import Tally


class Findings:
    """What the summary, the report and the app all say of a run. Rows count ``result.rows``."""

    def __init__(self, data: Any, result: RunResult) -> None:
        self.table, self.result = as_table(data), result
        self.row_names: Sequence[str] = RowNames(self.table, result.spec.id, result.rows)

    @cached_property
    def assignment(self) -> Assignment:
        """Each row's set under the run's status rule."""
        return self.result.masses.assignment(self.result.spec.status_rule)

    @cached_property
    def classes(self) -> Array | None:
        """Each row's true class, as text."""
        target = self.result.spec.target
        return None if target is None else class_names(self.table, target)[self.result.rows]

    @cached_property
    def features(self) -> Array:
        """The features in the table's own units, with any blanks filled in."""
        X = take(self.table.numbers(self.result.spec.features or ()), self.result.rows)
        impute = self.result.spec.missing == "impute"
        return np.nan_to_num(Scaling.fit(X, scale=False, impute=True).apply(X)) if impute else X

    @cached_property
    def plane(self) -> Plane:
        """The usual two coordinates for the rows."""
        result, names = self.result, self.result.spec.features or ()
        if result.dissimilarities:
            return Plane.of_dissimilarities(self.features)
        return Plane.of_features(self.features, names, result.centers, scale=result.spec.scale)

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
    def tally(self) -> Tally:
        """How many rows each set has."""
        (sets, which), result = self.assignment, self.result
        sizes = dict(zip(sets, np.bincount(which).tolist(), strict=True))
        return Tally(result.masses.frame, sizes, result.task, result.spec.status_rule)

    def scores_title(self) -> str:
        """Where the scores come from."""
        result = self.result
        if result.task == "classification" and result.spec.folds:
            return "Held-out scores, by cross-validation"
        return f"Against the column {result.spec.target!r}"

    def sentence(self, row: int) -> str:
        """One row's result in plain words."""
        sets, which = self.assignment
        members, frame = sets[which[row]], self.result.masses.frame
        label, (bel, pl) = frame.labels[self.result.labels[row]], self.intervals[row]
        noun, nouns = (
            ("cluster", "clusters") if self.result.task == "clustering" else ("class", "classes")
        )
        if not members:
            return f"An outlier: it is far from every {noun}. The nearest is {label}."
        if len(members) == 1:
            (only,) = members
            low, high = f"{bel:.0%}", f"{pl:.0%}"
            span = f"is about {low}" if low == high else f"lies between {low} and {high}"
            support = f" The support for it {span}." * (only == label)
            return f"In {noun} {only}: no other is as well supported.{support}"
        if len(members) == len(frame) > 2:
            return f"Undecided: the data rules out none of the {nouns}. It leans to {label}."
        if len(members) > 4:
            return f"Undecided: the data leaves {len(members)} {nouns} open. It leans to {label}."
        *first, last = (str(frame.labels[k]) for k in frame._positions(members))
        between = f"{listed(first)} and {last}"
        return f"Between {between}: the data does not separate them. It leans to {label}."

    def _truth(self, row: int) -> str:
        """A cluster's number says nothing of a class's name, so say how typical the class is."""
        if self.classes is None or not (name := self.classes[row]):
            return ""
        if self.result.task == "classification":
            return f"Its true class is {name}."
        labels = self.result.labels
        share = np.mean(self.classes[labels == labels[row]] == name)
        cluster = self.result.masses.frame.labels[labels[row]]
        return f"Its true class is {name}, as for {share:.0%} of cluster {cluster}."

    def doubtful(self, count: int = 15) -> Listing:
        """The rows with the least belief in their own label."""
        rows = np.argsort(self.intervals[:, 0], kind="stable")[:count]
        (sets, which), labels = self.assignment, self.result.masses.frame.labels
        columns = {
            self.result.spec.id or "row": [self.row_names[row] for row in rows],
            "leans to": [str(labels[k]) for k in self.result.labels[rows]],
            "could be": [self.tally.name(sets[j]) or "an outlier" for j in which[rows]],
            "belief": self.intervals[rows, 0],
            "plausibility": self.intervals[rows, 1],
        }
        return Listing("The most doubtful rows", columns, rows=rows)

    def scatter(self, plane: Plane | None = None, **options: Any) -> Plot:
        """:func:`~evframe.plots.partition_plot` of this run, on ``plane`` or the usual one."""
        options |= {"rule": self.result.spec.status_rule, "assignment": self.assignment}
        return partition_plot(self.result.masses, plane or self.plane, **options)

    def profiles(self) -> Plot | None:
        """What sets each group apart; nothing for a dissimilarity matrix."""
        result, names = self.result, self.result.spec.features or ()
        if result.dissimilarities:
            return None
        return profile_plot(self.features, names, result.labels, result.masses.frame.labels)
