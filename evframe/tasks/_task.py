"""What every task declares and does. Nothing above it asks which task it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.disk._codec import is_storable
from evframe.model._judge import RowAnswers
from evframe.model._model import Model, versions
from evframe.plots import Listing, Plot
from evframe.plugin import Algorithm, Registry, View
from evframe.plugin._declarations import TaskName
from evframe.prepare._features import Feature
from evframe.tables._table import Table
from evframe.tasks._inputs import class_names
from evframe.tasks._options import Option
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec
from evframe.tasks._subject import Subject
from evframe.tasks._target import check_classes_in

Evaluation: TypeAlias = tuple[dict[str, float], list[Plot | Listing]]


class Applied(NamedTuple):
    result: RunResult
    columns: Sequence[Feature]
    """What the model's watch compares, by the names of its profiles."""


class Task(ABC):
    """It reads the target, fits, scores and words the result."""

    name: TaskName
    command: str
    """The job's name, on the command line and in ``evframe.runs``."""
    help: str
    options: Sequence[Option]
    """Those of its command, but for the outputs and the reader's."""
    settings: frozenset[str]
    """Among the fields of a spec that only some tasks heed, those that the user may set."""
    required: frozenset[str] = frozenset()
    """The roles that some column must have."""
    sections: tuple[str, ...]
    """What its findings lead with, of ``groups``, ``scores`` and ``sources``."""
    estimator_methods: tuple[str, ...] = ("predict_mass",)
    """What it needs of a plugin's estimator."""
    compared_by: tuple[str, ...] = ()
    """The scores by which its methods are compared. They are ranked by the first."""
    less_is_better = False
    purpose: str
    noun: str
    nouns: str
    unit = "row"
    label_title: str
    score_prefix = ""
    ambiguity_advice: str
    sweep_advice = "Scores on held-out rows."
    asks_a_person = True
    """Whether a person could settle a row that is in doubt."""
    more_evidence = "more rows like it"
    """What would help a row with little evidence."""
    can_always_learn_more = False
    """Whether more evidence on a row would always narrow its interval."""
    how_to_measure = ""
    """What would turn an estimated promise into a measured one."""
    how_to_mend = "Mend the file; or, given answers for rows like these, run evframe recalibrate."

    def specified(self, spec: RunSpec, given: Mapping[str, Any], table: Table | None) -> RunSpec:
        """With those of its options that are no fields of a spec. Parts have no ``table``."""
        return spec

    def check_target(self, table: Table, spec: RunSpec) -> None:
        """Refuse a column of true answers that a model's cannot be compared with."""
        check_classes_in(table, spec)

    def described(self, table: Table, spec: RunSpec) -> Table:
        """The table whose rows a result counts, if the user's had to be reshaped."""
        return table

    @abstractmethod
    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult: ...

    @abstractmethod
    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        """Judge a new table by a model. ``spec`` holds the user's choices."""

    def recalibrated(
        self, model: Model, table: Table, spec: RunSpec, registry: Registry
    ) -> tuple[Model, list[str]]:
        """With a promise that rests on this table's known answers; and notes on them."""
        raise InputError(f"A model of {self.nouns} has no true answers to recalibrate by.")

    def with_reasons(
        self,
        table: Table,
        result: RunResult,
        model: Model,
        registry: Registry | None = None,
        rows: Array | None = None,
    ) -> RunResult:
        raise InputError("Only a model from classify or regress gives reasons.")

    @abstractmethod
    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        """Against each row's true class, which is empty where it is not known."""

    @abstractmethod
    def subject(self, table: Table, result: RunResult) -> Subject: ...

    def scores_of_counts(self, pairs: Counter[tuple[str, int]], frame: Frame) -> dict[str, float]:
        """From how many rows have each class and label, which is all that parts send back."""
        right = sum(count for (name, k), count in pairs.items() if name == str(frame.labels[k]))
        return {"accuracy": right / pairs.total()} if pairs else {}

    def sweep_criteria(
        self, table: Table, result: RunResult, n_resamples: int, registry: Registry
    ) -> dict[str, float]:
        return {name: value for name, value in result.scores.items() if name != "mean set size"}

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        target = result.spec.target
        return None if target is None else class_names(table, target)[result.rows]

    def truth(self, classes: Array, frame: Frame) -> Array | None:
        """The true classes as positions in the frame, or -1."""
        import pandas as pd

        return pd.Index([*map(str, frame)]).get_indexer(classes)

    def same_labels(self, first: RunResult, second: RunResult) -> bool:
        """Whether two runs can be compared without matching their labels first."""
        return bool(first.masses.frame == second.masses.frame)

    def views(self, algorithm: Algorithm) -> Sequence[View]:
        return ()

    def has_maps(self, result: RunResult) -> bool:
        return False

    def own_columns(self, table: Table, result: RunResult) -> tuple[Sequence[str], Array]:
        """The user's columns that lead a job's result table, and the rows that it has."""
        return table.names, np.arange(len(table))

    def answer_columns(
        self, result: RunResult, columns: Mapping[str, Array]
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """The answers of a job's table: those that precede the masses, and those that follow."""
        return dict(columns), {}

    def least_result_size(self, table: Table, spec: RunSpec) -> tuple[int, int]:
        """The rows and columns that the result table will have at least, known before the fit."""
        return len(table), len(table.names) if spec._preset.keeps_own_columns else 1

    def further_sheets(self, result: RunResult) -> dict[str, Listing]:
        """Tables that go into a workbook, by the names of their sheets."""
        return {}

    def brief_listings(self, result: RunResult) -> list[Listing]:
        """Those of its tables that suit a terminal."""
        return [item for item in result.plots if isinstance(item, Listing)]

    def title(self, table: Table, result: RunResult) -> str:
        """What a report is about."""
        return f"{self.nouns.capitalize()} in {table.name}"

    def headline(self, result: RunResult) -> Iterator[str]:
        """Its first findings, as sentences."""
        if (commonest := result.scores.get("accuracy of always the commonest class")) is not None:
            yield (
                f"The best answer is right for {result.scores['accuracy']:.1%} of the {self.unit}s "
                "with a known answer. Always giving the commonest would be right for "
                f"{commonest:.1%}."
            )

    def measuring(self, result: RunResult) -> str:
        """How to measure this result's promise, which is only estimated."""
        return self.how_to_measure

    def grouped_by(self, truth: Array | None) -> tuple[Array | None, str]:
        """The labels by which to describe the rows, if not their answers; and a heading's end."""
        return None, ""

    def scores_title(self, result: RunResult) -> str:
        return f"Against the column {result.spec.target!r}"

    def caveat(self, result: RunResult) -> str:
        """What a reader should know of where the rows' own answers come from."""
        return ""

    def truth_sentence(self, classes: Array, result: RunResult, row: int) -> str:
        return f"Its true class is {classes[row]}."

    def result(
        self, spec: RunSpec, registry: Registry, rows: Array, answers: RowAnswers, **fields: Any
    ) -> RunResult:
        algorithm = registry.algorithm(spec.algorithm)
        return RunResult(
            spec=spec,
            title=algorithm.title,
            task=self.name,
            citation=algorithm.citation,
            rows=rows,
            masses=answers.masses,
            labels=answers.labels,
            versions=versions(registry, algorithm.name),
            _verdicts=None if answers.intervals else answers.verdicts,
            _intervals=answers.intervals,
            **fields,
        )

    def scored(self, table: Table, result: RunResult) -> RunResult:
        """With its scores, and their plots in place of any that it had."""
        scores, plots = self.scores(self.true_classes(table, result), result)
        titles = {plot.title for plot in plots}
        others = (plot for plot in result.plots if plot.title not in titles)
        return replace(result, scores=scores, plots=(*plots, *others))


def about_fit(estimator: Any, model: Callable[[], Model]) -> dict[str, Any]:
    """The fields of a result that tell of its estimator."""
    settings = {k: v for k, v in estimator.get_params(deep=False).items() if is_storable(v)}
    about: dict[str, Any] = {"details": fit_details(estimator), "settings": settings}
    try:
        return about | {"model": model()}
    except InputError as error:
        return about | {"no_model": str(error)}


def automatic_choices(estimator: Any) -> dict[str, Any]:
    """The value that each parameter left at "auto" came to, where the estimator says."""
    settings = estimator.get_params(deep=False).items()
    names = [name for name, value in settings if isinstance(value, str) and value == "auto"]
    chosen = {name: getattr(estimator, f"{name}_", None) for name in names}
    return {name: np.asarray(value).item() for name, value in chosen.items() if np.isscalar(value)}


def fit_details(estimator: Any) -> dict[str, Any]:
    names = {"objective": "objective_", "iterations": "n_iter_", "converged": "converged_"}
    names |= {"sharp groups": "sharp_"}
    found = {key: np.asarray(getattr(estimator, name, None)) for key, name in names.items()}
    return {k: v.item() for k, v in found.items() if v.size == 1 and v.dtype.kind in "biuf"}
