"""Verdicts among labels or grades."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import PluginError, counted, percent
from evframe._warnings import muted
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array, row_blocks
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.model._judge import Cues, HeldOut, Judge, RowAnswers
from evframe.tables._spelling import positions_among
from evframe.tasks._renewal import renewed, rows_to_learn, usable_answers
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._fusing import Fusing, Remarks
from evframe.tasks.fuse._sheet import on_frame
from evframe.tasks.fuse._sources import conflict_of, conflict_on_scale, less_leniency


class OnLabels(Fusing):
    unknown = -1

    @property
    def told(self) -> Array:
        return self._truth(self.sheet.answers.frame)

    def fitted(self, estimator: Any, told: Array | None) -> tuple[MassArray, bool]:
        if not hasattr(estimator, "fit_predict_mass"):
            return super().fitted(estimator, told)
        return self._checked(estimator, estimator.fit_predict_mass(self.sheet.answers, told)), True

    def said(self, estimator: Any) -> MassArray:
        return self._checked(estimator, estimator.predict_mass(self.sheet.answers))

    def joined(self, parts: list[Any]) -> MassArray:
        return MassArray.stack(parts)

    def judge(self, said: MassArray, known: Array | None, is_probabilistic: bool) -> Judge:
        spec, frame = self.sheet.spec, said.frame
        judge = Judge(frame=frame, status_rule=spec.status_rule)
        if known is not None:
            judge = judge.measured(self._held(said, known), spec.risk, spec.per_class)
            judge = replace(judge, n_learnt=len(said))
        elif is_probabilistic:
            probabilities = said.pignistic(on_undefined="vacuous")
            judge = judge.estimated(probabilities, spec.risk, spec.per_class)
        if not (judge.promise and spec.order):
            return judge
        order = positions_among(spec.order, [*map(str, frame)])
        return replace(judge, promise=replace(judge.promise, order=order))

    def of_the_estimate(self, judge: Judge, fresh: Callable[[], Any]) -> Iterator[str]:
        assert judge.promise
        if judge.promise.is_certain.any():
            return
        with muted():
            said = self.fitted(fresh(), None)[0]
        _, labels, verdicts = self.answer(self.judge(said, None, is_probabilistic=True), said)
        truth = self._truth(said.frame)
        if (seen := verdicts.seen(labels != truth, truth >= 0)).n_rows:
            yield (
                f"Without the truths, {counted(seen.n_rows, 'checked case')} would be certain at a "
                f"risk of {percent(judge.promise.risk)}. Of those, {seen}."
            )

    def renewed(self, judge: Judge, said: MassArray, spec: RunSpec) -> Judge:
        known = usable_answers(self.sheet.truth, self._truth(said.frame), judge.frame, spec)
        learnt = rows_to_learn(Splitter(), len(known), spec)
        return replace(renewed(judge, self._held(said, known), learnt, spec), n_learnt=len(known))

    def answer(self, judge: Judge, said: MassArray) -> RowAnswers:
        own = RowAnswers(said, said.decide(on_undefined="vacuous"))
        masses, labels, verdicts = judge.answer(own, Cues.none(len(said)))
        # No other answer bears out a lone one, so it cannot lean on the easy cases.
        is_lone = np.bincount(self.sheet.answers.case, minlength=len(said)) == 1
        if judge.promise and is_lone.any():
            verdicts = replace(verdicts, unmeasured=is_lone).under(judge.promise)
        if verdicts.radii is not None:
            verdicts = replace(verdicts, radii=_radii(said))
            masses = verdicts.masses(judge.frame)
        return RowAnswers(masses, labels, verdicts)

    def remarks(self, estimator: Any, judge: Judge, answers: RowAnswers) -> Remarks:
        given = self.sheet.answers
        places = positions_among(map(str, judge.frame), [*map(str, given.frame)])
        contour, verdict = given.said.contour(), places[answers.labels][given.case]
        agreed = contour[given.which, verdict] >= contour.max(axis=1)[given.which]
        if not given.ordered:
            return Remarks(conflict_of(estimator, given), agreed, {})
        grades = given.said.pignistic(on_undefined="vacuous") @ np.arange(len(given.frame))
        grades = less_leniency(estimator, given, grades[given.which])
        variance = np.arange(max(len(given.frame), 2)).var()
        return Remarks(conflict_on_scale(estimator, given, grades, variance), agreed, {})

    def _checked(self, estimator: Any, masses: Any) -> MassArray:
        answers = self.sheet.answers
        expected = answers.n_cases, answers.frame
        if not isinstance(masses, MassArray) or (len(masses), masses.frame) != expected:
            raise PluginError(
                f"{type(estimator).__name__}.predict_mass must return a MassArray on the answers' "
                "frame, with a row for each case."
            )
        assert self.sheet.frame
        return on_frame(masses, self.sheet.frame)

    def _truth(self, frame: Frame) -> Array:
        truth, is_known = np.full(len(self.sheet.truth), self.unknown), self.sheet.truth != ""
        truth[is_known] = positions_among(self.sheet.truth[is_known], [*map(str, frame)])
        return truth

    def _held(self, said: MassArray, known: Array) -> HeldOut:
        probabilities = said[known].pignistic(on_undefined="vacuous")
        truth, is_usual = self._truth(said.frame)[known], np.ones(len(known), bool)
        return HeldOut(probabilities, truth, is_usual, Trials())


def _radii(said: MassArray) -> Array:
    """The method's own ignorance, which known truths correct but do not remove."""
    radii = np.empty(len(said))
    for block in row_blocks(len(said), len(said.frame)):
        ends = said[block].singletons(), said[block].contour()
        low, high = (np.arcsin(np.sqrt(np.clip(end, 0, 1))) for end in ends)
        radii[block] = np.maximum(high - low, 0).max(axis=1) / 2
    return radii
