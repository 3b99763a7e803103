"""What any kind of answer supplies, for a table, a terminal or a report to render."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.doubt._trials import ErrorRate, Trials
from evframe.plots import Listing
from evframe.present._why import Why, blank_to_fill, has_few_like_it, of_row, why
from evframe.present.sets._groups import Portraits
from evframe.tables._reader import TableLike, as_table
from evframe.tasks import TASKS
from evframe.tasks._problem import RowNames
from evframe.tasks._result import RunResult
from evframe.tasks._task import Task

_LEAST_GAIN = 0.05
"""Of the way from a guess to perfect answers."""


class Answer(ABC):
    """A result with its table. Rows count ``result.rows``."""

    def __init__(self, data: TableLike, result: RunResult, *, file_rows: bool = False) -> None:
        self.result, self.task = result, TASKS[result.task]
        self.table = self.task.described(as_table(data), result.spec)
        self.row_names = RowNames(self.table, result.spec, result.rows, file_rows)
        self.subject = self.task.subject(self.table, result)
        self.has_columns = self.subject.has_columns

    @abstractmethod
    def story(self) -> list[str]: ...

    @abstractmethod
    def promise(self) -> str: ...

    @abstractmethod
    def objections(self) -> list[str]: ...

    @abstractmethod
    def _answer_columns(self) -> dict[str, Array]:
        """The columns of a job's table that follow the user's own. One is ``status``."""

    @abstractmethod
    def _evidence_columns(self) -> dict[str, Array]:
        """The belief functions behind them, as further columns."""

    @property
    @abstractmethod
    def _in_doubt(self) -> Array:
        """Whether each row is ambiguous."""

    @property
    def _is_ignorant(self) -> Array:
        """Whether each row's doubt comes more from a lack of evidence than from chance."""
        judged = self.result._judged
        assert judged
        assert judged.promise
        return has_few_like_it(judged.promise.n_trials, judged.outlier_score)

    @abstractmethod
    def _cautions(self) -> Iterator[str]:
        """The warnings that depend on the risk, and so are worked out afresh when it changes."""

    @abstractmethod
    def _worth_a_look(self, count: int = 15) -> list[Listing]:
        """The lists of rows that deserve a look."""

    @property
    @abstractmethod
    def _kinds(self) -> Array:
        """A code for each row. An outlier is set against the others that have its code."""

    @property
    @abstractmethod
    def _rates(self) -> tuple[ErrorRate, ...]:
        """How often each thing that is promised went wrong, as far as that is known."""

    @staticmethod
    @abstractmethod
    def _broken(promise: Any, rates: Sequence[ErrorRate], task: Task) -> Iterator[str]:
        """What such rates say against the promise. They may be the sums of many parts'."""

    @abstractmethod
    def _sums(self) -> Counter[Any]:
        """What the task needs for its main scores, in a form that adds up over parts."""

    @cached_property
    def _is_outlier(self) -> Array:
        assert self.result._judged
        return self.result._judged.is_outlier

    @cached_property
    def judged(self) -> Array:
        """Whether each row counts in the scores. By time, the earliest rows cannot be judged."""
        trials = self.result._judged and self.result._judged.trials
        return (trials or Trials()).weights_of(len(self.result.rows)) > 0

    @cached_property
    def to_check(self) -> Array:
        """A fusion's cases whose truths would measure its risk, in the order to ask them.

        They are drawn at random, so any first few are too. There are none once enough are known.
        """
        return self.subject.to_check()

    def to_label(self, count: int = 15) -> Listing | None:
        """A fusion's cases where one more opinion would help most."""
        if count < 0:
            raise InputError(f"count must be at least 0, not {count}.")
        return self.subject.to_ask(count)

    @property
    def agreement(self) -> dict[str, tuple[float, ...]]:
        """A fusion's coefficients of agreement by name: each value, and its 95% interval's ends."""
        return {name: (*map(float, each),) for name, each in self.result._agreement.items()}

    def _dissent_on(self, row: int) -> list[str]:
        extras = self.result._judged.extras if self.result._judged else {}
        dissent = extras["dissenting"][row] if "dissenting" in extras else ""
        return [f"Dissenting: {dissent.replace('|', ', ')}."] if dissent else []

    def _disputes(self, rows: Array, columns: dict[str, Any], caption: str) -> Listing:
        assert self.result._judged
        extras = self.result._judged.extras
        dissent = [text.replace("|", ", ") for text in extras["dissenting"][rows]]
        more = {"conflict": extras["conflict"][rows], "dissenting": dissent}
        return self._listing("Disputed cases", rows, columns | more, caption)

    @cached_property
    def _why(self) -> Why:
        result = self.result
        to_fill = blank_to_fill(self.subject.columns, result._importance, len(result.rows))
        return why(self._in_doubt, self._is_outlier, self._is_ignorant, to_fill, self.task)

    def _later_columns(self) -> dict[str, Array]:
        """Those of a job's table that follow the belief functions."""
        columns = {"why": self._why.cause, "would_help": self._why.would_help}
        reasons = self.result._reasons
        return columns if reasons is None else columns | {"reasons": reasons}

    def _why_of(self, row: int) -> list[str]:
        if not self.result._judged:
            return []
        return [
            *of_row(self._why.cause[row], self._why.would_help[row], bool(self.result._intervals))
        ]

    def warnings(self) -> list[str]:
        """``result.warnings``, with any that an earlier release did not store there."""
        later = *self.result.warnings, *self._cautions(), *self._lack_of_skill()
        return [*dict.fromkeys([*self._first_words(), *later])]

    def _lack_of_skill(self) -> Iterator[str]:
        scores, name = self.result.scores, self.result._predicted
        if not (self.result._judged and self.result.model and "target" in self.task.required):
            return
        gains = [2 * scores["AUC"] - 1] if "AUC" in scores else []
        for error in ("MAE", "RMSE"):
            if plain := scores.get(f"{error} of always the median"):
                gains.append(1 - scores[error] / plain)
        if gains and max(gains) < _LEAST_GAIN:
            yield f"The answers hardly beat a guess: the columns tell little of {name!r}."

    def _first_words(self) -> list[str]:
        """All that speaks against the promise, which is said before anything else."""
        promise = self.result._judged and self.result._judged.promise
        return [*self.objections(), *(promise.caveats if promise else ())]

    def scores_title(self) -> str:
        """Where the scores come from."""
        return self.task.scores_title(self.result)

    def _roles(self) -> dict[str, list[str]]:
        """The table's columns by the part that they played. Every column is named."""
        spec = self.result.spec
        used = [*filter(None, (spec.source, spec.answer)), *(spec.features or ())]
        single = {"Identifier": spec.id, "True answer": spec.target, "Known labels": spec.labels}
        ties = {"Groups": spec.group, "Time": spec.time, "Weights": spec.weight}
        single |= {role: name for role, name in ties.items() if name in self.table.names}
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

    @cached_property
    def _portraits(self) -> Portraits:
        """Of the groups that the rows were put in."""
        subject = self.subject
        return Portraits(subject.describing, self._kinds, ~self._is_outlier, subject.fences)

    def _oddities(self, rows: Array) -> list[str]:
        """For each of these rows, the values that are far from those of its own group."""
        texts, unusual = [], self._portraits.unusual(rows, self.result.spec.features or ())
        for row, found in zip(rows, unusual, strict=True):
            values = "; ".join(
                f"{f.name} is {f.text(f.values[row])} (usually {usual})" for f, usual, _ in found
            )
            texts.append(
                f"a rare combination: {values}" if found and not found[0].alone else values
            )
        return texts

    def _unusual_in(self) -> dict[str, Array]:
        """The column that says what makes each outlier one, if there is any."""
        if not (self.has_columns and len(outliers := np.flatnonzero(self._is_outlier))):
            return {}
        cells = np.full(len(self.result.rows), "", dtype=object)
        unusual = self._portraits.unusual(outliers, self.result.spec.features or ())
        cells[outliers] = ["|".join(oddity.feature.name for oddity in each) for each in unusual]
        return {"unusual_in": cells}

    def _strangest(self, count: int) -> Array:
        """So many outliers, or all those that have a wild cell."""
        assert self.result._judged
        rows, scores = np.flatnonzero(self._is_outlier), self.result._judged.outlier_score
        count = max(count, self.subject.n_wild_rows) if count and len(rows) > count else count
        return rows[np.argsort(-scores[rows], kind="stable")][:count]

    def _listing(
        self, title: str, rows: Array, columns: dict[str, Any], caption: str = ""
    ) -> Listing:
        key = self.result.spec.id or "row"
        names = {f"{key} (id)" if key in columns else key: [self.row_names[row] for row in rows]}
        return Listing(title, names | columns, caption, rows)
