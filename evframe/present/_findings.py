"""A result read together with its table: counts, sentences and plots, with no plugin needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._trials import ErrorRate
from evframe.plots import Listing, Plane, Plot, partition_plot, profile_plot
from evframe.present.amounts._findings import AmountFindings
from evframe.present.sets import _promise_words, _row_lists, _story
from evframe.present.sets._answer_columns import answer_columns, chance_columns
from evframe.present.sets._groups import Group, Portraits, described
from evframe.present.sets._mass_columns import mass_columns
from evframe.present.sets._rows import SetRows
from evframe.tasks._task import Task

_MOST_GROUPS = 40
_MOST_TRAIT_LINES = 30


class Findings(SetRows):
    """What the summary, the report and the app all say of a run. Rows count ``result.rows``.

    Findings of amounts have no sets, groups or profiles.

    Parameters
    ----------
    data, result
        A table, and a run on it.
    file_rows
        Whether a row with no identifier is named by its number in the file, as it is in a job.
        Otherwise rows count from 1.

    Examples
    --------
    >>> from evframe.runs import RunSpec, run
    >>> rows = [[0], [1], [8], [9]]
    >>> Findings(rows, run(rows, RunSpec("ecm", {"n_clusters": 2}))).tally.headline()
    '4 certain, 0 ambiguous, 0 outliers'
    """

    def __new__(cls, data: Any = None, result: Any = None, *, file_rows: bool = False) -> Any:
        if result is not None and result._intervals:
            return AmountFindings(data, result, file_rows=file_rows)
        return super().__new__(cls)

    @cached_property
    def answers(self) -> dict[str, Array]:
        """The columns of a job's table that follow the user's own, for the rows of the result."""
        return answer_columns(self)

    # In words

    def story(self) -> list[str]:
        """The findings, in a few plain sentences."""
        return [*_story.story(self)]

    def promise(self) -> str:
        """What "certain" promises, and what that rests on."""
        return _promise_words.promise(self)

    def objections(self) -> list[str]:
        """What contradicts the promise here, the worst first. With any, it is withdrawn."""
        return [*_promise_words.objections(self)]

    def sentence(self, row: int) -> str:
        """One row's result in plain words."""
        return _story.row_sentence(self, row)

    def row_story(self, row: int) -> list[str]:
        """That sentence; and why it is in doubt, who dissents, and what the truth is."""
        sentences = [self.sentence(row), *self._why_of(row)]
        if self.has_columns and self._is_outlier[row]:
            oddities = filter(None, self._oddities(np.array([row])))
            sentences += [f"What makes it one: {text}." for text in oddities]
        sentences += self._dissent_on(row)
        if self.classes is not None and self.classes[row]:
            sentences.append(self.task.truth_sentence(self.classes, self.result, row))
        return sentences

    @cached_property
    def groups(self) -> list[Group]:
        """Each cluster or class that has rows, described by the user's columns; the first 40.

        Where true classes are known, a class is the rows that truly belong to it.
        """
        result, (labels, described_rows) = self.result, self._grouping
        members = described_rows & ~self._is_outlier if labels is result.labels else described_rows
        sizes = np.bincount(labels[members], minlength=len(result.masses.frame))
        total = np.count_nonzero(described_rows)
        portraits = (
            Portraits(self.subject.describing, labels, members) if self.has_columns else None
        )
        groups = []
        for k in np.flatnonzero(sizes)[:_MOST_GROUPS].tolist():
            traits = portraits.traits(k) if portraits else []
            stability = np.nan if result.stability is None else float(result.stability[k])
            sentence = described(traits) if traits and np.count_nonzero(sizes) > 1 else ""
            name, size = str(result.masses.frame.labels[k]), int(sizes[k])
            groups.append(Group(name, k, size, size / total, stability, sentence, traits))
        return groups

    @cached_property
    def _grouping(self) -> tuple[Array, Array]:
        """The group by which each row is described, and which rows have one."""
        labels = self.task.grouped_by(self.truth)[0]
        labels = self.result.labels if labels is None else labels
        return labels, labels >= 0

    def _grouped_title(self, title: str) -> str:
        return title + self.task.grouped_by(self.truth)[1]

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
        caption = (
            "Medians, the means of ratings, and the commonest category. "
            "The columns that differ most come first."
        )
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

    def to_label(self, count: int = 15) -> Listing | None:
        """The rows with no class whose labels would teach a classifier most.

        They are torn between classes, and unlike each other, so label all of them at once.
        Of a fusion, they are the cases where one more opinion would help most.
        """
        asked = super().to_label(count)
        return _row_lists.to_label(self, count) if asked is None else asked

    # The columns, and plots of them

    @cached_property
    def features(self) -> Array:
        """The features in the table's own units, with blanks filled in. Categories are codes."""
        return self.subject.matrix

    @cached_property
    def plane(self) -> Plane:
        """The usual two coordinates for the rows."""
        return self.subject.plane

    def scatter(self, plane: Plane | None = None, **options: Any) -> Plot:
        """:func:`~evframe.plots.partition_plot` of this run, on ``plane`` or the usual one."""
        options = {
            "halves": self.result._verdicts is not None,
            **options,
            "assignment": self.assignment,
        }
        rule = self.result.spec.status_rule
        return partition_plot(self.result.masses, plane or self.plane, rule=rule, **options)

    def profiles(self) -> Plot | None:
        """What sets each group apart, among the columns of numbers."""
        features = self.subject.columns
        if not (numbers := [k for k, feature in enumerate(features) if feature.kind == "number"]):
            return None
        X = self.features if len(numbers) == len(features) else self.features[:, numbers]
        labels, members = self._grouping
        if not members.all():
            X, labels = X[members], labels[members]
        names = [features[k].name for k in numbers]
        plot = profile_plot(X, names, labels, self.result.masses.frame.labels)
        return replace(plot, title=self._grouped_title(plot.title))

    # As any answer

    def _answer_columns(self) -> dict[str, Array]:
        return self.answers

    def _evidence_columns(self) -> dict[str, Array]:
        return mass_columns(self)

    def _later_columns(self) -> dict[str, Array]:
        return chance_columns(self) | super()._later_columns()

    @staticmethod
    def _broken(promise: Any, rates: Sequence[ErrorRate], task: Task) -> Iterator[str]:
        return _promise_words.broken(promise, rates[0], task)

    def _cautions(self) -> Iterator[str]:
        return _story.cautions(self)

    def _worth_a_look(self, count: int = 15) -> list[Listing]:
        found = (self.disputed(count), self.outliers(count), self.suspects(count))
        return [listing for listing in (*found, self.to_label(count)) if listing]
