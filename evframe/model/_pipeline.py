"""The one way from rows to answers: in a fit, in its folds, and for new rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evframe.belief import MassArray
from evframe.belief._sets import Array, row_blocks
from evframe.doubt._blank_patterns import BlankPatterns
from evframe.doubt._drift import Watch
from evframe.doubt._held_out import on_frame
from evframe.doubt._novelty import Novelty
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.learning._progress import report_progress
from evframe.model._estimator_output import (
    checked_masses,
    masses_and_spread,
    predicted,
    tells_spread,
)
from evframe.model._judge import Chances, Cues, Judge, RowAnswers, discounted
from evframe.prepare._encoder import RowEncoder, Rows, TableEncoder
from evframe.prepare._features import Features
from evframe.prepare._fences import Fences
from evframe.prepare._preparation import Preparation

_BLOCK_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Pipeline:
    """With no ``judge``, the answers are the estimator's own."""

    encoder: RowEncoder
    estimator: Any
    judge: Judge | None = None
    masses_of: Callable[[Any, Any], MassArray] = checked_masses
    needs = "predict_mass"
    """The estimator's method without which it cannot answer for new rows."""

    def answer(self, rows: Rows) -> RowAnswers:
        if self.judge is None:
            return self.own_answer(rows)
        if self.judge.correction:
            probabilities, spread = self.said(rows)
            return self.judge.from_probabilities(probabilities, self.cues(rows), spread)
        X = self.encode(rows)
        own = RowAnswers(*predicted(self.estimator, X))
        if self.judge.novelty:
            return self.judge.answer(own, self.cues(rows))
        has_scores = hasattr(self.estimator, "outlier_score")
        scores = self.estimator.outlier_score(X) if has_scores else own.masses._on_empty()
        return self.judge.answer(own, self.cues(rows, np.asarray(scores, dtype=float)))

    def own_answer(self, rows: Rows) -> RowAnswers:
        return RowAnswers(*predicted(self.estimator, self.encode(rows)))

    def encode(self, rows: Rows) -> Any:
        """With column names, if the estimator was fitted with them."""
        X = self.encoder.encode(rows)
        names = getattr(self.estimator, "feature_names_in_", None)
        if names is None or not isinstance(self.encoder, TableEncoder) or hasattr(X, "columns"):
            return X
        import pandas as pd

        return pd.DataFrame(X, columns=names)

    def said(self, rows: Rows) -> Chances:
        assert self.judge
        has_spread = self.judge.n_learnt is not None and tells_spread(self.estimator)
        parts, spreads = [], []
        for block in row_blocks(rows.n_rows, 1, _BLOCK_ROWS):
            report_progress(block.start)
            part = rows if rows.n_rows <= _BLOCK_ROWS else rows.take(block)
            if has_spread:
                masses, spread = masses_and_spread(self.estimator, self.encode(part))
                spreads.append(spread)
            else:
                masses = self.masses_of(self.estimator, self.encode(part))
            if len(masses.frame) < len(self.judge.frame):
                masses = on_frame(masses, self.judge.frame)
            parts.append(discounted(masses, self.reliability(part)))
        return Chances(np.concatenate(parts), np.concatenate(spreads) if has_spread else None)

    def reliability(self, rows: Rows) -> Array:
        return self._reliability(self.encoder.blanks(rows), rows.n_rows)

    def _reliability(self, blanks: Array | None, n_rows: int) -> Array:
        if blanks is None:
            return np.ones(n_rows)
        reliability = (~blanks.all(axis=1)).astype(float)
        if self.judge and self.judge.importance is not None:
            holed = np.flatnonzero(blanks.any(axis=1))
            reliability[holed] *= np.maximum(1 - blanks[holed] @ self.judge.importance, 0)
        return reliability

    def novelty(self, rows: Rows) -> Array:
        if not (self.judge and self.judge.novelty and rows.n_rows):
            return np.zeros(rows.n_rows)
        novelty = self.judge.novelty
        blocks = row_blocks(rows.n_rows, novelty.rows.shape[1])
        parts = (self.encoder.points(rows.take(block)) for block in blocks)
        return np.concatenate([novelty.scores(np.asarray(points)) for points in parts])

    def cues(self, rows: Rows, outlier_score: Array | None = None) -> Cues:
        """A row with a wild cell is stranger than any training row that has none."""
        scores = self.novelty(rows) if outlier_score is None else outlier_score
        wildness = np.zeros(rows.n_rows)
        if self.judge and (fences := self.judge.fences):
            wildness = fences.wildness(self.encoder.measurements(rows))
            scores = np.where(wildness > 0, fences.highest_score + wildness, scores)
        blanks, patterns = self.encoder.blanks(rows), self.judge and self.judge.blank_patterns
        unfamiliar, lost = np.zeros((2, rows.n_rows))
        if patterns and blanks is not None:
            unfamiliar, lost = patterns.unfamiliar(blanks), patterns.lost(blanks)
        return Cues(self._reliability(blanks, rows.n_rows), scores, wildness > 0, unfamiliar, lost)

    def importance(self, rows: Rows, labels: Array) -> Array | None:
        """Each column's share of what matters: by itself, and to an estimator that can tell."""
        shares = self.encoder.importance(rows, labels, models_blanks=False)
        own = self.encoder.by_column(getattr(self.estimator, "feature_importances_", ()))
        return shares if shares is None or own is None else (shares + own) / 2

    def knowing_blanks(self, rows: Rows, labels: Array) -> Self:
        """Having learnt which blanks these rows have, on which its promise is to be measured."""
        assert self.judge
        blanks, importance = self.encoder.blanks(rows), self.importance(rows, labels)
        if blanks is None or importance is None:
            return self
        patterns = BlankPatterns.fit(blanks, importance)
        return replace(self, judge=replace(self.judge, blank_patterns=patterns))

    def watch(self, rows: Features, answers: RowAnswers, trials: Trials | None) -> Watch:
        """For new files, which are to be like these rows and to get answers like theirs."""
        assert self.judge
        assert answers.verdicts
        labels = self.judge.codes(answers.labels)
        shares = self.importance(rows, labels)
        columns = []
        if shares is not None and isinstance(self.encoder, Preparation):
            columns = list(zip(self.encoder.watched(rows), shares.tolist(), strict=True))
        is_outlier, width = answers.verdicts.is_outlier, len(self.judge.names())
        return Watch.fit(columns, labels, is_outlier, width, trials or Trials())

    def discounting(self, judge: Judge, rows: Rows, labels: Array, models_blanks: bool) -> Pipeline:
        """With this judge, who has learnt from the training rows what a blank takes away."""
        importance = self.encoder.importance(rows, labels, models_blanks)
        return replace(self, judge=replace(judge, importance=importance))

    def knowing_outliers(
        self, rows: Rows, labels: Array, scores: Array, splitter: Splitter | None = None
    ) -> tuple[Self, Array]:
        """Having learnt which rows are strange; and the training rows' own outlier scores.

        ``scores`` are the estimator's. If they are all zero, distances take their place.
        """
        assert self.judge
        judge = self.judge
        if not scores.any() and (points := self.encoder.points(rows)) is not None:
            novelty, scores = Novelty.fit(points, labels, splitter)
            judge = replace(judge, novelty=novelty)
        if columns := self.encoder.measurements(rows):
            fences = Fences.fit(columns, scores)
            judge = replace(judge, fences=fences if fences.wildness(columns).any() else None)
        return replace(self, judge=judge), scores
