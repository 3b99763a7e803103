"""The rows that need a person, and the final answers once that person has decided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.plots import Listing
from evframe.present._drivers import class_of_interest
from evframe.tasks._costs import decisions
from evframe.tasks.regress._target import typed_amount

_MOST_CHOICES = 9
_ROWS_TO_COMPARE = 30
"""With fewer, hardly any change in a file can be told from chance."""


class Choice(NamedTuple):
    name: str
    chance: float
    is_possible: bool


class Review:
    """Of a job's findings. Rows count ``result.rows``."""

    def __init__(self, findings: Any) -> None:
        self.findings, self.result = findings, findings.result
        self.is_of_amounts = self.result._intervals is not None
        self.is_of_new_rows = self.result._applied is not None
        self.model, self.predicted = self.result._answering_model, self.result._predicted
        self.reasons: Array | None = self.result._reasons

    @property
    def has_reasons(self) -> bool:
        """Whether its model can give any."""
        return bool(self.result._importance and "reasons" in self.findings.task.settings)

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

    def choices(self, row: int) -> list[Choice]:
        """A few classes keep their places from row to row. Of many, these are the likeliest."""
        verdicts, frame = self.result._verdicts, self.result.masses.frame
        chances = self._chances([row])[0]
        order = np.arange(len(frame)) if verdicts.order is None else verdicts.order
        if len(frame) > _MOST_CHOICES:
            order = np.argsort(-chances, kind="stable")[:_MOST_CHOICES]
        possible = verdicts.sets[verdicts.which[row]]
        return [Choice(str(frame.labels[k]), chances[k], k in possible) for k in order.tolist()]

    def handled_at(self, risk: float, per_class: bool) -> tuple[int, int | None]:
        """How many rows would be certain, and how many of those are known to be wrong."""
        result, truth = self.result, self.findings.truth
        if self.is_of_amounts:
            intervals = result._intervals.under(replace(result._intervals.promise, risk=risk))
            certain, wrong = intervals.is_certain, intervals.is_off(truth)
        else:
            promise = replace(result._verdicts.promise, risk=risk, per_class=per_class)
            certain, wrong = result._verdicts.under(promise).sizes == 1, truth != result.labels
        known = self._is_known
        return int(certain.sum()), int((certain & known & wrong).sum()) if known.any() else None

    def likeness(self) -> str:
        """For a new file that its model has no objection to."""
        if not self.is_of_new_rows or self.result._drift or not self.model._watching:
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
        return f"chance of {self.result.masses.frame.labels[interest]}", self._chances()[
            :, interest
        ]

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

    def final_columns(self, decided: Mapping[int, str]) -> dict[str, Array]:
        """A person's answer, or else a certain one. ``decided`` is by the table's rows."""
        answers, rows = self.findings.answers, self.result.rows
        is_settled = np.isin(answers["status"], ["certain", "usual"])
        is_decided = np.isin(rows, [*decided])
        given = [decided[row] for row in rows[is_decided].tolist()]
        if self.is_of_amounts:
            final = np.where(is_settled, answers["estimate"], np.nan)
            final[is_decided] = [*map(typed_amount, given)]
        else:
            final = np.where(is_settled, answers["label"], "")
            final[is_decided] = given
        by = np.select([is_decided, is_settled], ["person", "model"], "").astype(object)
        return {"final_answer": final, "decided_by": by}

    @property
    def _is_a_search(self) -> bool:
        is_binary = self.result._verdicts and len(self.result.masses.frame) == 2
        has_new = self.is_of_new_rows or not self._is_known.all()
        return bool(is_binary and has_new and "target" in self.findings.task.required)

    @cached_property
    def _is_known(self) -> Array:
        if (truth := self.findings.truth) is None:
            return np.zeros(len(self.result.rows), dtype=bool)
        return np.asarray(~np.isnan(truth) if self.is_of_amounts else truth >= 0)

    def _chances(self, rows: Any = slice(None)) -> Array:
        if (stored := self.result._verdicts.probabilities) is not None:
            return np.asarray(stored[rows])
        return np.asarray(self.result.masses[rows].pignistic(on_undefined="vacuous"))
