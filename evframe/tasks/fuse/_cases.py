"""A fusion's cases, read together with their sheet."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.plots import Listing, Plane
from evframe.prepare._features import amount_text, distinct_cells
from evframe.tables._sources import Source, SourceTable
from evframe.tasks._problem import RowNames
from evframe.tasks._subject import Subject
from evframe.tasks.fuse._follow_up import to_check, worth_of_an_opinion
from evframe.tasks.fuse._sheet import Learnt, read_sheet
from evframe.tasks.fuse._truths import ROW

TRUTH = "truth"
_USUAL_RELIABILITY, _MOST_RELIABILITY = 0.9, 0.99
"""Below 1, or two sources that disagree would leave nothing possible."""
_MOST_CONTEXT = 3


class Cases(Subject):
    @property
    def plane(self) -> Plane:
        if intervals := self.result._intervals:
            return Plane(intervals.outlier_score, intervals.estimates, "conflict", "estimate")
        verdicts = self.result._verdicts
        assert verdicts
        return Plane(verdicts.outlier_score, verdicts.confidence, "conflict", "confidence")

    def sources_of(self, case: int) -> SourceTable:
        """What each source said of one case, with its learnt reliability."""
        result = self.result
        if result._intervals:
            raise InputError("These answers are amounts, and the editor takes sets of labels.")
        learnt = Learnt([*result._reliabilities], result.masses.frame)
        answers, sources = read_sheet(self.table, result.spec, learnt).answers, dict[str, Source]()
        for i in np.flatnonzero(answers.case == case).tolist():
            name = title = answers.source_names[answers.source[i]]
            while title in sources:
                title = f"{title}, again"
            said = answers.said[answers.which[i]].items()
            masses = tuple((answers.frame.format(members), mass) for members, mass in said)
            reliability = np.nan_to_num(
                result._reliabilities.get(name, np.nan), nan=_USUAL_RELIABILITY
            )
            sources[title] = Source(
                title, masses, round(min(float(reliability), _MOST_RELIABILITY), 2)
            )
        return SourceTable(tuple(sources.values()), tuple(map(str, answers.frame)))

    def to_check(self) -> Array:
        return to_check(self.result, self._names, self._is_known)

    def sheet_to_check(self) -> dict[str, Any]:
        """It shows what names a case and what it is about, and never the verdict."""
        cases = self.to_check()
        rows = self.result.rows[cases]
        context = {name: self.table[name].text[rows] for name in self._context if name != TRUTH}
        return {**self._named(cases), **context, TRUTH: np.full(len(cases), "", dtype=object)}

    def to_ask(self, count: int) -> Listing:
        worth = np.where(self._is_known, 0, worth_of_an_opinion(self.result))
        cases = np.argsort(-worth, kind="stable")[: min(count, np.count_nonzero(worth))]
        columns: dict[str, Any] = {**self._named(cases), "answers": self._extras["answers"][cases]}
        if intervals := self.result._intervals:
            ends = zip(*(map(amount_text, end[cases]) for end in intervals.ends), strict=True)
            columns["interval"] = [f"{low} to {high}" for low, high in ends]
        else:
            assert self.result._verdicts
            labels = self.result.masses.frame.labels
            columns["leans to"] = [str(labels[k]) for k in self.result.labels[cases]]
            columns["confidence"] = self.result._verdicts.confidence[cases]
        return Listing("Where one more opinion would help most", columns, "", cases)

    @property
    def _extras(self) -> Any:
        assert self.result._judged
        return self.result._judged.extras

    @property
    def _is_known(self) -> Array:
        return np.asarray(self._extras.get(TRUTH, np.full(len(self.result.rows), "")) != "")

    @cached_property
    def _names(self) -> RowNames:
        return RowNames(self.table, self.result.spec, self.result.rows)

    def _named(self, cases: Array) -> dict[str, Any]:
        return {self.result.spec.id or ROW: [self._names[case] for case in cases.tolist()]}

    @property
    def _context(self) -> list[str]:
        """The unused columns of text that tell the cases apart, such as a picture's address."""
        table, rows = self.table, self.result.rows
        if self.result.spec.id is None:
            return []
        cases = distinct_cells(table[self.result.spec.id])[0]
        first = np.unique(cases, return_index=True)[1][cases]
        names = (name for name in self.result.left_out if name in table.names)
        cells = {n: distinct_cells(table[n])[0] for n in names if table[n].kind == "text"}
        return [
            name
            for name, which in cells.items()
            if (which == which[first]).all() and 2 * len(set(which[rows])) > len(rows)
        ][:_MOST_CONTEXT]
