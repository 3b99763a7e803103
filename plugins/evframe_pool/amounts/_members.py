"""The members of the pool: each a model, on the amounts themselves or on their logarithm."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evframe import InputError
from evframe.learning import check_state
from evframe_pool._encoding import Array
from evframe_pool.amounts._boosting import Boosting, ShallowBoosting
from evframe_pool.amounts._forests import ExtraTrees, Forest
from evframe_pool.amounts._lesson import Lesson, Regressor
from evframe_pool.amounts._process import Process
from evframe_pool.amounts._ridge import Linear, Splines

# A saved pool stores its members under these names, so none may change.
MODELS: dict[str, type[Regressor]] = {
    "forest": Forest,
    "extra_trees": ExtraTrees,
    "boosting": Boosting,
    "shallow_boosting": ShallowBoosting,
    "linear": Linear,
    "splines": Splines,
    "process": Process,
}
_SKEWED = 0.5
_FARTHEST_LOG = 1.0
"""No estimate is more than e times the largest amount that was learnt."""


@dataclass(frozen=True, eq=False)
class Member:
    """Its model learnt standard scores: of ``y``, or with a ``shift``, of ``log(y + shift)``."""

    name: str
    model: Regressor
    center: float
    scale: float
    shift: float | None = None
    smearing: float = 1.0
    """The exponential of a mean logarithm is too low. This factor mends that (Duan, 1983)."""
    highest: float = 0.0

    @classmethod
    def train(
        cls, name: str, shift: float | None, lesson: Lesson, judged: Array
    ) -> tuple[Member, Array]:
        """The member, and its held-out estimates of the lesson's amounts."""
        values = lesson.y if shift is None else np.log(lesson.y + shift)
        center, scale = float(values.mean()), float(values.std()) or 1.0
        model, held_out = MODELS[name].train(replace(lesson, y=(values - center) / scale))
        member = cls(name, model, center, scale, shift, 1.0, float(values.max()))
        if shift is not None and len(judged) and not lesson.in_time:  # it would learn the drift
            said = member._as_amounts(held_out[judged]) + shift
            member = replace(member, smearing=float((lesson.y[judged] + shift).sum() / said.sum()))
        return member, member._as_amounts(held_out)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Member:
        form = {
            "name": str,
            "model": Mapping,
            "center": "number",
            "scale": "positive",
            "shift": (None, "nonnegative"),
            "smearing": "positive",
            "highest": "number",
        }
        check_state(state, form)
        if state["name"] not in MODELS:
            raise InputError(
                f"This pool has the unknown member {state['name']!r}. Upgrade evframe."
            )
        model = MODELS[state["name"]].from_state(state["model"], n_features)
        return cls(**{name: state.get(name) for name in form} | {"model": model})  # type: ignore[arg-type]

    @property
    def title(self) -> str:
        return self.model.title + ("" if self.shift is None else ", on the logarithm")

    def estimates(self, X: Array, n_rows: int) -> Array:
        return self._as_amounts(self.model.estimates(X, n_rows))

    def _as_amounts(self, scores: Array) -> Array:
        values = self.center + self.scale * scores
        if self.shift is None:
            return values
        return self.smearing * np.exp(np.minimum(values, self.highest + _FARTHEST_LOG)) - self.shift


def shifts_for(y: Array) -> list[float | None]:
    """``None`` for the amounts as they are; and if they are skewed, what to add before a log."""
    gaps = y - y.mean()
    if y.min() < 0 or np.mean(gaps**3) <= _SKEWED * np.mean(gaps**2) ** 1.5:
        return [None]
    # Zeros then lie one step below the small amounts, and not infinitely far.
    return [None, float(max(np.quantile(y[y > 0], 0.1) - 10 * y.min(), 0))]
