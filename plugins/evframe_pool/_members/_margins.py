"""The sparse model's own answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from scipy.special import softmax

from evframe.learning import check_state
from evframe_pool._encoding import Array
from evframe_pool._members._base import Lesson, Member, Trained
from evframe_pool._sparse._tuning import of_each_class, sharpness


@dataclass(frozen=True, eq=False)
class Margins(Member):
    """Its features are the margins. Those of the training rows are held out already."""

    sharpness: float
    title = "Words and categories"
    floor = 0.005
    reads_margins = True

    @classmethod
    def train(cls, lesson: Lesson) -> Trained:
        some = lesson.at_most(5000)
        member = cls(sharpness(some.X, some.codes))
        judged = [held for _, held in lesson.splitter.dealt(lesson.codes, 2, lesson.rng)]
        held_out = 0 * lesson.targets()
        for held in judged:
            held_out[held] = member.probabilities(lesson.X[held], len(held))
        return Trained(member, held_out)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        fits = n_features == (1 if n_classes == 2 else n_classes)
        check_state(state, {"sharpness": "nonnegative"})
        check_state(state, {"sharpness": lambda _: fits})
        return cls(state["sharpness"])

    def probabilities(self, X: Array, n_rows: int) -> Array:
        return softmax(self.sharpness * of_each_class(X).astype(float), axis=1)
