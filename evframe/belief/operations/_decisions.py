"""Expected losses under a belief function, and the acts that they leave."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, check_choice
from evframe.belief._frame import Frame
from evframe.belief._labelled import loss_in_frame_order
from evframe.belief._sets import Array
from evframe.belief._storage import Storage
from evframe.belief._validation import as_numbers, as_unit_interval

Criterion: TypeAlias = Literal["pignistic", "upper", "lower", "hurwicz"]
SetRule: TypeAlias = Literal["interval_dominance", "maximality"]

_TIE = 1e-13
"""Expected losses closer than this share of the largest loss differ only by rounding."""


def loss_matrix(
    n_classes: int, *, reject: float | None = None, unknown: float | None = None
) -> Array:
    """Zero-one losses, ``loss[true class, act]``, with further acts on request.

    Parameters
    ----------
    n_classes
        How many classes, and so how many plain acts.
    reject
        The fixed cost of a further act, which declines to answer.
    unknown
        Adds a last row for a class that was never seen, and a last act that declares it, at this
        cost when the class is a known one.
    """
    loss = 1 - np.eye(n_classes + (unknown is not None), n_classes)
    if reject is not None:
        loss = np.column_stack([loss, np.full(len(loss), reject)])
    if unknown is not None:
        loss = np.column_stack([loss, np.append(np.full(n_classes, unknown), 0)])
    return loss


def check_loss(loss: ArrayLike | None, frame: Frame) -> Array:
    width = len(frame)
    if loss is None:
        return loss_matrix(width)
    table = as_numbers(loss_in_frame_order(frame, loss), "loss")
    if table.ndim != 2 or len(table) not in (width, width + 1) or not table.shape[1]:
        raise InputError(
            f"The loss matrix has shape {table.shape}. It needs one column per act, and one row "
            f"per hypothesis ({width}), with one more if there is an unknown class."
        )
    if not np.isfinite(table).all():
        raise InputError("The loss matrix holds a value that is not finite.")
    return table


class Expectations:
    """Expectations under normalised masses. A row with no surviving mass counts as vacuous."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        everything = np.ones((1, storage.width), dtype=bool)
        survival = storage.pl(everything)
        self.undefined = survival[:, 0] == 0
        self.survival = np.where(survival > 0, survival, 1)
        self.ignorance = storage.mass(everything)

    def of(self, loss: Array, criterion: str, optimism: float) -> Array:
        check_choice("criterion", criterion, ("pignistic", "upper", "lower", "hurwicz"))
        if criterion == "hurwicz":
            rho = as_unit_interval(optimism, "optimism")
            return rho * self.lower(loss) + (1 - rho) * self.upper(loss)
        return getattr(self, criterion)(loss)

    def upper(self, loss: Array) -> Array:
        """The sum of m(A) times the worst loss in A: a Choquet integral over the level sets."""
        width, columns = self.storage.width, []
        for act in loss.T:
            levels = np.unique(act)
            above = act >= levels[1:, None]
            known = above[:, :width]
            # The unknown class lies in the frame alone, so only m(frame) speaks for it.
            pl = np.where(known.any(axis=1), self.storage.pl(known), self.ignorance)
            columns.append(levels[0] + (pl / self.survival) @ np.diff(levels))
        return np.where(self.undefined[:, None], loss.max(axis=0), np.column_stack(columns))

    def lower(self, loss: Array) -> Array:
        return -self.upper(-loss)

    def pignistic(self, loss: Array) -> Array:
        known = loss[: self.storage.width]
        unknown_share = self.ignorance * (loss.mean(axis=0) - known.mean(axis=0))
        expected = (self.storage.shares() @ known + unknown_share) / self.survival
        return np.where(self.undefined[:, None], loss.mean(axis=0), expected)

    def interval_dominance(self, loss: Array) -> Array:
        """An act stays unless another's worst case beats its best case."""
        bar = self.upper(loss).min(axis=1, keepdims=True)
        return self.lower(loss) <= bar + _TIE * np.abs(loss).max()

    def maximality(self, loss: Array) -> Array:
        """An act stays unless one other act is better under every compatible probability."""
        regrets = (self.lower(act[:, None] - loss).max(axis=1) for act in loss.T)
        return np.column_stack(list(regrets)) <= _TIE * np.abs(loss).max()
