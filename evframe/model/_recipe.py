"""How a pipeline is fitted: on all the rows, without each fold, and then with its judge."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.doubt._held_out import on_frame
from evframe.doubt._splits import Folds, Splitter
from evframe.doubt._trials import Trials
from evframe.model._estimator_output import tells_spread
from evframe.model._judge import Chances, HeldOut, Judge, RowAnswers, discounted
from evframe.model._pipeline import Pipeline

_EVEN_ENOUGH = 1.25
"""Classes whose rows weigh within this factor of each other are left as they were learnt."""


class Fitted(NamedTuple):
    pipeline: Pipeline
    rows: Array
    """Those that it learnt."""
    X: Any
    """Those rows, as its estimator took them."""


class Terms(NamedTuple):
    """What is to be promised."""

    risk: float
    per_class: bool
    assurance: float | None = None
    caveats: Sequence[str] = ()
    order: Array | None = None
    within: float | str | None = None
    above: float | None = None
    anchored: bool = True
    """Whether the correction runs down to an even chance."""


class Recipe(ABC):
    """Rows, and a way to fit a pipeline to any of them. ``truth`` is -1 where it is unknown."""

    features: Any
    """The rows, as the encoder takes them."""
    splitter: Splitter
    trials: Trials

    @property
    @abstractmethod
    def models_blanks(self) -> bool:
        """Whether the estimator's own probabilities allow for the blanks that it is given."""

    @abstractmethod
    def unfitted(self, rows: Array) -> Pipeline:
        """A new estimator, behind an encoder that has learnt these rows alone."""

    @abstractmethod
    def arguments(self, rows: Array) -> dict[str, Any]:
        """What else ``fit`` takes for these rows, by keyword; ``y`` for a classifier."""

    def fit(self, rows: Array) -> Fitted:
        pipeline, arguments = self.unfitted(rows), self.arguments(rows)
        X, estimator = pipeline.encoder.encode(self.features.take(rows)), pipeline.estimator
        y = [arguments.pop("y")] if "y" in arguments else []
        if _takes_splitter(estimator):
            arguments.setdefault("splitter", self.splitter.take(rows))
        estimator.fit(X, *y, **(pipeline.encoder.arguments() | arguments))
        return Fitted(pipeline, rows, X)

    def refit(self, rows: Array) -> Fitted:
        """A fit for one fold, preparation and all."""
        with muted():  # the fit on all the rows has said it once
            return self.fit(rows)

    def can_trust_own_folds(self, estimator: Any, answers: str = "held_out_masses_") -> bool:
        """Whether it has held-out answers, from rows that were as new as the splitter's."""
        has_own = getattr(estimator, answers, None) is not None
        return has_own and (_takes_splitter(estimator) or not self.splitter.ties_rows)

    def held_out(self, fitted: Fitted, judge: Judge, truth: Array, folds: Folds | None) -> Chances:
        """What is said of each learnt row, by ``folds``, or by the estimator's held-out masses."""
        probabilities = np.full((len(truth), len(judge.frame)), 1 / len(judge.frame))
        estimator = fitted.pipeline.estimator
        has_spread = judge.n_learnt is not None and tells_spread(estimator)
        said = Chances(probabilities, np.zeros(len(truth)) if has_spread else None)
        if folds is None:
            pipeline = self._discounting(fitted, judge, truth)
            masses = on_frame(estimator.held_out_masses_, judge.frame)
            reliability = pipeline.reliability(self.features.take(fitted.rows))
            spread = getattr(estimator, "held_out_spread_", None)
            said.put(fitted.rows, Chances(discounted(masses, reliability), spread))
            return said
        for learnt, held in folds:
            rows, classes = fitted.rows[held], np.unique(truth[fitted.rows[learnt]])
            if len(classes) == 1 and self.splitter.ties_rows:
                probabilities[rows] = np.arange(len(judge.frame)) == classes[0]
                continue
            pipeline = self._discounting(self.refit(fitted.rows[learnt]), judge, truth)
            said.put(rows, pipeline.said(self.features.take(rows)))
        return said

    def with_measured_promise(
        self, fitted: Fitted, judge: Judge, truth: Array, said: Chances | None, terms: Terms
    ) -> tuple[Pipeline, RowAnswers]:
        """A classifier's pipeline, and each row's answer. With nothing ``said``, no promise."""
        learnt, scores = fitted.rows, np.zeros(len(truth))
        rows, splitter = self.features.take(learnt), self.splitter.take(learnt)
        pipeline, scores[learnt] = self._discounting(fitted, judge, truth).knowing_outliers(
            rows, truth[learnt], scores[learnt], splitter
        )
        if len(new := np.setdiff1d(np.arange(len(truth)), learnt, assume_unique=True)):
            scores[new] = pipeline.novelty(self.features.take(new))
        if said is None:
            assert pipeline.judge
            cues = pipeline.cues(self.features, scores)
            return pipeline, pipeline.judge.answer(pipeline.own_answer(self.features), cues)
        if len(new):
            said.put(new, pipeline.said(self.features.take(new)))
        held_out = said.probabilities
        pipeline = pipeline.knowing_blanks(rows, truth[learnt])
        cues, is_judged = pipeline.cues(self.features, scores), splitter._judged(len(learnt))
        if not is_judged.any():
            raise InputError("No learnt row has an earlier one to be judged by. Give more times.")
        trials, unjudged = self.trials, learnt[~is_judged]
        if len(unjudged):  # nothing came before them, so they lean to the commonest class alone
            held_out[unjudged] = np.bincount(truth[learnt], minlength=len(judge.frame)) / len(
                learnt
            )
            cues.unfamiliar[unjudged] = 1
            weights = trials.weights_of(len(truth)).copy()
            weights[unjudged] = 0
            trials = replace(trials, weights=weights)
        held, judged = HeldOut(held_out, truth, cues.is_usual, trials), learnt[is_judged]
        own = held.take(judged)
        if splitter.times is not None:
            wrong = own.probabilities.argmax(axis=1) != own.truth
            own = own._replace(trials=own.trials.in_time(splitter.times[is_judged], wrong))
        assert pipeline.judge
        factors = self._class_factors(learnt, truth, len(judge.frame))
        judge = pipeline.judge.measured(own, terms.risk, terms.per_class, factors, terms.anchored)
        assert judge.promise
        judge = replace(
            judge, promise=replace(judge.promise, caveats=tuple(terms.caveats), order=terms.order)
        )
        if terms.assurance:
            judge = judge.guaranteed(held.take(new[truth[new] >= 0]), terms.assurance)
        answers = judge.from_probabilities(held_out, cues, said.spread)
        assert answers.verdicts
        verdicts = replace(answers.verdicts, trials=trials)
        return replace(pipeline, judge=judge), answers._replace(verdicts=verdicts)

    def _class_factors(self, learnt: Array, truth: Array, n_classes: int) -> list[Array | None]:
        """Bayes' rule undoes uneven sampling; but trees learn less from a copy, so try less."""
        if self.trials.weights is None:
            return [None]
        classes, weights = truth[learnt], self.trials.weights[learnt]
        sizes = np.bincount(classes, minlength=n_classes)
        means = (np.bincount(classes, weights, n_classes) + weights.mean()) / (sizes + 1)
        if means.max() < _EVEN_ENOUGH * means.min():
            return [None]
        return [None, *((means / means.max()) ** power for power in (0.25, 0.5, 0.75, 1))]

    def _discounting(self, fitted: Fitted, judge: Judge, truth: Array) -> Pipeline:
        rows = self.features.take(fitted.rows)
        return fitted.pipeline.discounting(judge, rows, truth[fitted.rows], self.models_blanks)


def _takes_splitter(estimator: Any) -> bool:
    return "splitter" in inspect.signature(estimator.fit).parameters
