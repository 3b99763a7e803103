"""Credal partitions: a mass function over the clusters for each row."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, check_choice
from evframe.belief import _conversion
from evframe.belief._closed_form import ClosedForm
from evframe.belief._frame import Frame, Label, as_frame
from evframe.belief._labelled import in_frame_order
from evframe.belief._mass_array import STATUS_RULES, MassArray, StatusRule
from evframe.belief._pairwise import PairFactors, PairwiseMasses, check_pairs
from evframe.belief._sets import Array, SetFamily, check_cells, distinct_rows, row_blocks
from evframe.belief._storage import Dense, Sparse, Storage
from evframe.belief.operations._base import OnUndefined


class RoughPartition(NamedTuple):
    """Boolean n x c tables: the rows surely in each cluster, and those possibly in it."""

    lower: Array
    upper: Array


class CredalPartition(MassArray):
    """A ``MassArray`` over clusters, where mass on the empty set says "in none of them".

    Fuzzy and possibilistic partitions become credal ones through :meth:`bayesian` and
    :meth:`consonant`; hard and rough ones through :meth:`from_hard` and :meth:`from_rough`.
    """

    @classmethod
    def from_hard(cls, labels: Iterable[Any], frame: Frame | None = None) -> Self:
        """The partition that is sure of each row's label. ``frame`` defaults to those, sorted."""
        codes: dict[Any, int] = {}
        which = np.array([codes.setdefault(label, len(codes)) for label in labels], dtype=int)
        if frame is None:
            frame = Frame(sorted(Frame(codes), key=lambda x: (isinstance(x, str), x)))
        frame = as_frame(frame)
        positions = np.array([frame.index(label) for label in codes], dtype=int)[which]
        singletons = [[k] for k in range(len(frame))]
        return cls._wrap(frame, _conversion.logical(len(frame), singletons, positions))

    @classmethod
    def from_rough(cls, upper: ArrayLike, frame: Frame | None = None) -> Self:
        """Each row lies in one of the clusters whose upper approximation (n x c) holds it."""
        frame = Frame(range(np.shape(upper)[-1])) if frame is None else as_frame(frame)
        holds = np.asarray(in_frame_order(frame, upper, "upper"), dtype=bool)
        cls._rows(holds, "upper", len(frame))
        return cls._wrap(frame, _conversion.logical(len(frame), *distinct_rows(holds)))

    def hard(self, *, on_undefined: OnUndefined = "raise") -> Array:
        """The position of each row's cluster of largest pignistic probability."""
        return self.decide(on_undefined=on_undefined)

    def fuzzy(
        self,
        transform: Literal["pignistic", "plausibility"] = "pignistic",
        *,
        on_undefined: OnUndefined = "raise",
    ) -> Array:
        """Memberships (n x c) that sum to 1."""
        check_choice("transform", transform, ("pignistic", "plausibility"))
        method = self.pignistic if transform == "pignistic" else self.plausibility_transform
        return method(on_undefined=on_undefined)

    def possibilistic(self) -> Array:
        """Memberships (n x c) that need not sum to 1: the contour."""
        return self.contour()

    def rough(self, rule: StatusRule = "interval_dominance") -> RoughPartition:
        """Lower and upper approximations. Interval dominance leaves even an outlier a cluster."""
        check_choice("status rule", rule, STATUS_RULES)
        if rule == "interval_dominance":
            upper = self._stored.undominated()
        else:
            sets, which, _ = self._stored.largest(1)
            upper = SetFamily.of_positions(len(self._frame), sets).holds[which[:, 0]]
        return RoughPartition(upper & (upper.sum(axis=1, keepdims=True) == 1), upper)

    def mean_nonspecificity(self) -> float:
        """The rows' mean :meth:`nonspecificity`, from 0 (precise) to 1 (vacuous, or outliers)."""
        width = len(self._frame)
        return float(self.nonspecificity().mean() / np.log2(width)) if width > 1 else 0.0

    def pairwise(self, pairs: ArrayLike | None = None) -> PairwiseMasses:
        """The evidence that two rows share a cluster: n x n, or one value per pair of positions."""
        if pairs is None:
            check_cells(len(self), 2 * len(self))
            factors = PairFactors.of(self._stored)
            return factors.across(factors)
        first, second = check_pairs(pairs, len(self)).T
        parts = [
            PairFactors.of(self._stored.take(first[block])).along(
                PairFactors.of(self._stored.take(second[block]))
            )
            for block in row_blocks(len(first), self.n_focal_sets)
        ]
        return PairwiseMasses(*map(np.concatenate, zip(*parts, strict=True)))

    def aligned_to(self, other: MassArray) -> Self:
        """These masses with their clusters renumbered to match ``other``'s as well as can be.

        The result is on ``other``'s frame, so the two can be combined. Clusters that are left
        over get new labels at its end. The match maximises the overlap of pignistic shares.
        """
        return self._aligned(other)[0]

    def _aligned(self, other: MassArray) -> tuple[Self, Array]:
        from scipy.optimize import linear_sum_assignment

        if len(other) != len(self):
            raise InputError(f"The partitions have {len(self):,} and {len(other):,} rows.")
        width = max(len(self._frame), len(other.frame))
        check_cells(width, width)
        overlap = np.zeros((width, width))
        for rows in row_blocks(len(self), width):
            mine, theirs = (part._stored.take(rows).shares() for part in (self, other))
            overlap[: len(self._frame), : len(other.frame)] += mine.T @ theirs
        places = linear_sum_assignment(overlap, maximize=True)[1][: len(self._frame)]
        frame = other.frame if len(other.frame) == width else _widened(other.frame, width)
        return self._wrap(frame, renumbered(self._stored, places, width)), places


def _widened(frame: Frame, width: int) -> Frame:
    named = any(isinstance(label, str) for label in frame)
    spare: Iterable[Label] = (f"cluster {k}" if named else k for k in range(2 * width))
    return Frame([*frame, *(label for label in spare if label not in frame)][:width])


def renumbered(storage: Storage, places: Array, width: int) -> Storage:
    if isinstance(storage, ClosedForm) and width == storage.width:
        order = np.argsort(places)
        return ClosedForm(storage.support[:, order], storage.against[:, order])
    sets = [sorted(places[members].tolist()) for members in storage.family().positions()]
    family = SetFamily.of_positions(width, sets)
    if isinstance(storage, Sparse):
        return Sparse(family, storage.starts, storage.columns, storage.values)
    return Dense(family, storage.dense())
