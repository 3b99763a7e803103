"""How a pipeline is fitted: on all the rows, without each fold, and then with its judge."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.doubt._held_out import on_frame
from evframe.doubt._splits import Folds, Splitter
from evframe.model._judge import Judge, RowAnswers, discounted
from evframe.model._pipeline import Pipeline


class Fitted(NamedTuple):
    pipeline: Pipeline
    rows: Array
    """Those that it learnt."""
    X: Any
    """Those rows, as its estimator took them."""


class Recipe(ABC):
    """Rows, and a way to fit a pipeline to any of them. ``truth`` is -1 where it is unknown."""

    features: Any
    """The rows, as the encoder takes them."""

    @property
    @abstractmethod
    def splitter(self) -> Splitter: ...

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
        if "splitter" in inspect.signature(estimator.fit).parameters:
            arguments.setdefault("splitter", self.splitter.take(rows))
        estimator.fit(X, *y, **arguments)
        return Fitted(pipeline, rows, X)

    def refits(self, rows: Array, folds: Folds) -> Iterator[tuple[Fitted, Array]]:
        """A fit for each fold of these rows, preparation and all, and the rows that it left."""
        for learnt, held in folds:
            with muted():  # the fit on all the rows has said it once
                fitted = self.fit(rows[learnt])
            yield fitted, rows[held]

    def held_out(self, fitted: Fitted, judge: Judge, truth: Array, folds: Folds | None) -> Array:
        """Each learnt row's probabilities, by ``folds``, or by the estimator's held-out masses."""
        probabilities = np.zeros((len(truth), len(judge.frame)))
        if folds is None:
            pipeline = self._discounting(fitted, judge, truth)
            masses = on_frame(pipeline.estimator.held_out_masses_, judge.frame)
            reliability = pipeline.reliability(self.features.take(fitted.rows))
            probabilities[fitted.rows] = discounted(masses, reliability)
            return probabilities
        for refit, rows in self.refits(fitted.rows, folds):
            pipeline = self._discounting(refit, judge, truth)
            probabilities[rows] = pipeline.probabilities(self.features.take(rows))
        return probabilities

    def with_measured_promise(
        self,
        fitted: Fitted,
        judge: Judge,
        truth: Array,
        held_out: Array | None,
        risk: float,
        per_class: bool,
    ) -> tuple[Pipeline, RowAnswers]:
        """A classifier's pipeline, and each row's answer. No ``held_out`` gives no promise."""
        known, new, scores = fitted.rows, np.flatnonzero(truth < 0), np.zeros(len(truth))
        pipeline = self._discounting(fitted, judge, truth)
        pipeline, scores[known] = pipeline.watching(
            self.features.take(known), truth[known], scores[known]
        )
        assert pipeline.judge
        if len(new):
            scores[new] = pipeline.novelty(self.features.take(new))
        cues = pipeline.cues(self.features, scores)
        if held_out is None:
            return pipeline, pipeline.judge.answer(pipeline.own_answer(self.features), cues)
        if len(new):
            held_out[new] = pipeline.probabilities(self.features.take(new))
        judge = pipeline.judge.measured(
            held_out[known], truth[known], cues.outlier_score[known], risk, per_class
        )
        return replace(pipeline, judge=judge), judge.from_probabilities(held_out, cues)

    def _discounting(self, fitted: Fitted, judge: Judge, truth: Array) -> Pipeline:
        rows = self.features.take(fitted.rows)
        return fitted.pipeline.discounting(judge, rows, truth[fitted.rows], self.models_blanks)
