"""The rows that need a person, and the final answers once that person has decided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import counted
from evframe.belief._sets import Array
from evframe.model._model import Model
from evframe.plots import Listing
from evframe.prepare._features import amount_text
from evframe.present._drivers import class_of_interest
from evframe.tasks._costs import decisions
from evframe.tasks._result import RunResult
from evframe.tasks.regress._target import typed_amount

ACCEPTED = "≈"
"""It starts a decision that only accepts an estimate. Learnt as a truth, that would flatter."""
_MOST_CHOICES, _MOST_CELLS = 9, 300
_ROWS_TO_COMPARE = 30
"""With fewer, hardly any change in a file can be told from chance."""


class Choice(NamedTuple):
    key: str
    name: str
    chance: float
    is_possible: bool


class Review:
    """Of a job's findings. Rows count ``result.rows``."""

    def __init__(self, findings: Any) -> None:
        self.findings, self.result = findings, findings.result
        self.is_of_amounts = self.result._intervals is not None
        self.is_of_new_rows = self.result._applied is not None
        self.is_learnt = "target" in findings.task.required
        """Whether it predicts a column of the user's."""
        self.model = self.result._answering_model
        self.predicted = self.result._predicted if self.is_learnt else ""
        self.reasons: Array | None = self.result._reasons

    @property
    def has_reasons(self) -> bool:
        """Whether its model can give any."""
        takes_reasons = "reasons" in self.findings.task.settings
        return bool(self.model and self.result._importance and takes_reasons)

    @cached_property
    def queue(self) -> Array:
        """Those that are not certain. First come those with no known answer, and the least sure."""
        findings, result = self.findings, self.result
        if not (result._judged and findings.task.asks_a_person):
            return np.empty(0, dtype=np.int64)
        rows = np.flatnonzero((findings._why.cause != "") & findings.judged)
        if result.spec.costs:
            urgency = decisions(result)[1]
        else:
            urgency = -findings.answers.get("confidence", -findings.answers["outlier_score"])
        return rows[np.lexsort((-urgency[rows], self._is_known[rows]))]

    def choices(self, row: int, *, blind: bool = False) -> list[Choice]:
        """A few classes keep their places from row to row. Of many, these are the likeliest.

        ``blind`` ones do not hint at the model's answer, so of many classes there are none.
        """
        verdicts, frame = self.result._verdicts, self.result.masses.frame
        chances = self.result._chances([row])[0]
        order = np.arange(len(frame)) if verdicts.order is None else verdicts.order
        names = [*map(str, frame)]
        # A key must not stand for one number when it shows another.
        are_keys = any({*names} <= {*map(str, digits)} for digits in (range(10), range(1, 11)))
        if len(frame) > _MOST_CHOICES and not are_keys:
            order = np.argsort(-chances, kind="stable")[: 0 if blind else _MOST_CHOICES]
        possible = order if blind else verdicts.sets[verdicts.which[row]]
        return [
            Choice(names[k][-1] if are_keys else str(place), names[k], chances[k], k in possible)
            for place, k in enumerate(order.tolist(), start=1)
        ]

    def estimate_to_accept(self, row: int) -> str:
        """As a person might type it, and so with no digits that could be taken for thousands."""
        text = np.format_float_positional(self.result.labels[row], 4, fractional=False, trim="-")
        return f"{text}0" if len(text.partition(".")[2]) == 3 else text

    def outcome_at(self, risk: float, per_class: bool) -> str:
        """What that risk would leave to the model, and to a person."""
        result, task, truth = self.result, self.findings.task, self.findings.truth
        if self.is_of_amounts:
            intervals = result._intervals.under(replace(result._intervals.promise, risk=risk))
            if intervals.promise.within is None:
                width = amount_text(np.median(intervals.ends[1] - intervals.ends[0]), 3)
                return (
                    f"The median interval is {width} wide. Give a tolerance to see which will do."
                )
            certain, wrong, fault = intervals.is_certain, intervals.is_off(truth), "further off"
        else:
            promise = replace(result._verdicts.promise, risk=risk, per_class=per_class)
            certain, wrong = result._verdicts.under(promise).sizes == 1, truth != result.labels
            fault = "wrong"
        judged = self.findings.judged
        n_certain, n_open = int((certain & judged).sum()), int((~certain & judged).sum())
        rows, share = counted(n_certain, task.unit), f"{n_certain / max(judged.sum(), 1):.0%}"
        if not task.asks_a_person:
            return f"{rows} firmly in a {task.noun} ({share}); {n_open:,} between or outside them."
        checked = certain & judged & self._is_known
        errors = f", {(checked & wrong).sum():,} known to be {fault}" if checked.any() else ""
        return f"{rows} handled ({share}){errors}; {n_open:,} for a person."

    def cells(self, row: int) -> dict[str, str]:
        """What the user's table says of a row, with the columns that matter most first."""
        result, table = self.result, self.findings.table
        names = self.findings.task.own_columns(table, result)[0][:_MOST_CELLS]
        names = sorted(names, key=lambda name: -result._importance.get(name, 0))
        return {n: table[n].cell(int(result.rows[row])) for n in names if n != result.spec.id}

    @cached_property
    def later_columns(self) -> dict[str, Array]:
        """The chance of each class, and why a row is in doubt."""
        return dict(self.findings._later_columns()) if self.result._judged else {}

    def reasons_for(self, rows: Array | None = None) -> Array:
        """For every row, but empty outside these. This runs the model's plugin."""
        task, table = self.findings.task, self.findings.table
        return np.asarray(task.with_reasons(table, self.result, self.model, rows=rows)._reasons)

    def result_with(self, reasons: Array | None) -> Any:
        return self.result if reasons is None else replace(self.result, _reasons=reasons)

    def likeness(self) -> str:
        """For a new file that its model has no objection to."""
        is_renewed = self.result.model is not None  # and so it is set against this very file
        if not self.is_of_new_rows or is_renewed or self.result._drift or not self.model._watching:
            return ""
        if len(self.result.rows) < _ROWS_TO_COMPARE:
            return "This file has too few rows to tell whether it is like the one that was learnt."
        return "This file is like the one that was learnt: nothing that matters has changed."

    @cached_property
    def interest(self) -> int | None:
        """The position of the class to rank by, unless the user chooses. Amounts have none."""
        return None if self.is_of_amounts else class_of_interest(self.findings)

    def ranking(self, interest: int | None) -> tuple[str, Array]:
        """What the rows are ranked by, and each one's value."""
        if interest is None:
            return "estimate", self.result.labels
        name = self.result.masses.frame.labels[interest]
        return f"chance of {name}", self.result._chances()[:, interest]

    def urgent(self, count: int) -> Array:
        """Of two classes, the rows with no known answer that are likeliest to be of the rarer one.

        Otherwise the head of the queue.
        """
        if not self._is_a_search:
            return self.queue[:count]
        rows = np.flatnonzero(~self._is_known | self.is_of_new_rows)
        return rows[np.argsort(-self.ranking(self.interest)[1][rows], kind="stable")[:count]]

    def attention(self, count: int) -> Listing | None:
        """The urgent rows, each with why."""
        if not len(rows := self.urgent(count)):
            return None
        findings, answers = self.findings, self.findings.answers
        if self._is_a_search:
            name, chances = self.ranking(self.interest)
            columns: dict[str, Any] = {name: [f"{chance:.0%}" for chance in chances[rows]]}
            caption = f"Those with the highest {name} come first."
        else:
            columns = findings._shown(rows)
            caption = f"The first {len(rows)} of the {len(self.queue):,} that need a person."
        causes = findings._why.cause[rows]
        columns["doubt"] = np.where(causes == "", answers["status"][rows], causes)
        if self.reasons is not None:
            columns["reasons"] = self.reasons[rows]
        return findings._listing("Who needs attention", rows, columns, caption)

    def confusions(self, count: int) -> Listing:
        """For classes that are too many for a matrix."""
        truth, names = self.findings.truth, np.array([*map(str, self.result.masses.frame)])
        wrong = self._is_known & self.findings.judged & (truth != self.result.labels)
        pairs, sizes = np.unique(
            [truth[wrong], self.result.labels[wrong]], axis=1, return_counts=True
        )
        first = np.argsort(-sizes, kind="stable")[:count]
        truly, called = names[pairs[:, first]].tolist()
        columns = {"truly": truly, "called": called, "rows": sizes[first]}
        return Listing("The commonest confusions", columns)

    def final_columns(self, decided: Mapping[int, str]) -> dict[str, Array]:
        """A person's answer, or else a certain one. ``decided`` is by the table's rows."""
        answers, rows = self.findings.answers, self.result.rows
        is_settled = np.isin(answers["status"], ["certain", "usual"])
        is_decided = np.isin(rows, [*decided])
        given = [decided[row] for row in rows[is_decided].tolist()]
        if self.is_of_amounts:
            final = np.where(is_settled, answers["estimate"], np.nan)
            final[is_decided] = [typed_amount(text.removeprefix(ACCEPTED)) for text in given]
        else:
            final = np.where(is_settled, answers["label"], "")
            final[is_decided] = given
        by = np.select([is_decided, is_settled], ["person", "model"], "").astype(object)
        return {"final_answer": final, "decided_by": by}

    @property
    def _is_a_search(self) -> bool:
        is_binary = self.result._verdicts and len(self.result.masses.frame) == 2
        has_new = self.is_of_new_rows or not self._is_known.all()
        return bool(is_binary and has_new and self.is_learnt)

    @cached_property
    def _is_known(self) -> Array:
        if (truth := self.findings.truth) is None:
            return np.zeros(len(self.result.rows), dtype=bool)
        return np.asarray(~np.isnan(truth) if self.is_of_amounts else truth >= 0)


def target_of(model: Model) -> str | None:
    """The column that it predicts. A model of an earlier release does not say."""
    return model._target


def keeping_model(result: RunResult, model: Model) -> RunResult:
    """The result with the model that answered. ``predict`` leaves a bare method's model out.

    Those predictions then fit format 1, but the app needs the model to score the next file.
    """
    return replace(result, _applied=model)


def model_applied_in(result: RunResult) -> Model | None:
    """The model that answered, if the rows were new to it."""
    return result._applied
