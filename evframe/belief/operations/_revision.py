"""New masses from old: revision, changes of frame, and approximation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, unknown_name
from evframe.belief._frame import Frame, Subset
from evframe.belief._refinement import Refinement, projection
from evframe.belief._sets import Array, MassTable, check_cells, mask_array, masks_of, membership
from evframe.belief._validation import as_unit_interval
from evframe.belief.combining import _rules
from evframe.belief.operations._base import Masses, OnUndefined, Value


class Revision(Masses[Value]):
    def normalize(self, *, on_undefined: OnUndefined = "raise") -> Self:
        """Drop the empty set, and divide by the sum of what is left."""
        return self._defined(_normalized(self._table()), on_undefined)

    def condition(self, subset: Subset, *, on_undefined: OnUndefined = "raise") -> Self:
        """Dempster's conditioning on the news that the truth lies in ``subset``."""
        table = self._table()
        table = _normalized(table.moved_to(table.masks & self._frame._mask(subset)))
        cause = f"The condition {self._frame.format(subset)} has plausibility 0"
        return self._defined(table, on_undefined, lambda row: cause)

    def discount(self, reliability: ArrayLike) -> Self:
        """Keep the share ``reliability`` of every mass, and move the rest to the whole frame."""
        masks, values = self._table()
        kept = self._reliability(reliability)
        return self._like(
            MassTable(masks, values * kept[:, None]).plus(self._frame._full, 1 - kept)
        )

    def discount_contextually(self, reliabilities: Mapping[Any, ArrayLike]) -> Self:
        """Discount by how reliable the source is when the truth lies in each given set.

        ``{"sky": 0.6}`` adds sky to every focal set with probability 0.4. The sets must not
        overlap, and the source is fully reliable elsewhere.
        """
        frame, tables, covered = self._frame, [self._table()], 0
        for context, reliability in reliabilities.items():
            if (mask := frame._mask(context)) & covered:
                raise InputError(f"The context {frame.format(context)} overlaps another.")
            covered |= mask
            kept = self._reliability(reliability)
            masks = mask_array([mask, 0], len(frame))
            tables.append(MassTable(masks, np.column_stack([1 - kept, kept])).moved_to(masks))
        return self._like(_rules.disjunctive(tables, len(frame)))

    def approximate(self, n_focal_sets: int) -> Self:
        """At most this many focal sets a row: the largest stay, and the rest pool on their union.

        It is an outer approximation: no plausibility falls.
        """
        if not isinstance(n_focal_sets, int | np.integer) or n_focal_sets < 1:
            raise InputError(f"n_focal_sets must be a whole number from 1, not {n_focal_sets!r}.")
        masks, values = self._table()
        if len(masks) <= n_focal_sets:
            return self
        rank = np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)
        pooled = (rank >= n_focal_sets - 1) & (values > 0)
        unions = np.bitwise_or.reduce(np.where(pooled, masks, 0), axis=1)
        targets = np.unique(np.concatenate([masks, unions]))
        check_cells(len(values), len(targets))
        result = np.zeros((len(values), len(targets)))
        result[:, np.searchsorted(targets, masks)] = np.where(pooled, 0, values)
        result[np.arange(len(values)), np.searchsorted(targets, unions)] += (values * pooled).sum(1)
        return self._like(MassTable(targets, result))

    def refine(self, refinement: Refinement) -> Self:
        """From the coarse frame to the fine one: each label becomes all of its part."""
        self._check_frame(refinement.coarse, "coarse")
        return self._moved(refinement.fine, self._holds()[:, refinement._parents])

    def coarsen(self, refinement: Refinement) -> Self:
        """From the fine frame to the coarse one: each set becomes the parts that it meets."""
        self._check_frame(refinement.fine, "fine")
        return self._projected(refinement.coarse, refinement._parents)

    def extend(self, frame: Frame) -> Self:
        """The vacuous extension to a product with more variables, or to the labels reordered."""
        return self._moved(frame, self._holds()[:, projection(frame, self._frame)])

    def marginalize(self, *names: str) -> Self:
        """The marginal on the named variables of a product frame."""
        variables = {variable.name: variable for variable in self._frame.variables}
        if missing := [name for name in names if name not in variables]:
            raise unknown_name("variable", missing[0], variables)
        margin = Frame.product(*(variables[name] for name in names))
        return self._projected(margin, projection(self._frame, margin))

    def balloon(self, frame: Frame, given: Mapping[str, Subset] | None = None) -> Self:
        """The least committed masses on ``frame`` that give these back when conditioned.

        ``frame`` either has more labels than this one, or is a product, and these masses hold
        ``given`` some values of its other variables: ``given={"weather": "rain"}``.
        """
        if given is None:
            holds = np.ones((len(self._table().masks), len(frame)), dtype=bool)
            holds[:, [frame.index(label) for label in self._frame]] = self._holds()
            return self._moved(frame, holds)
        condition = frame.where(**given)
        elsewhere = np.array([label not in condition for label in frame])
        return self._moved(frame, self._holds()[:, projection(frame, self._frame)] | elsewhere)

    def _holds(self) -> Array:
        return membership(self._table().masks, len(self._frame))

    def _moved(self, frame: Frame, images: Array) -> Self:
        return self._from_table(frame, self._table().moved_to(masks_of(images)))

    def _projected(self, frame: Frame, parents: Array) -> Self:
        sets, members = self._holds().nonzero()
        images = np.zeros((len(self._table().masks), len(frame)), dtype=bool)
        images[sets, parents[members]] = True
        return self._moved(frame, images)

    def _check_frame(self, frame: Frame, side: str) -> None:
        if frame != self._frame:
            raise InputError(
                f"These masses are on {self._frame!r}, but the {side} frame is {frame!r}."
            )

    def _reliability(self, reliability: ArrayLike) -> Array:
        kept, n_rows = as_unit_interval(reliability, "reliability"), self._storage.n_rows
        if kept.shape not in ((), (n_rows,)):
            raise InputError(f"Give one reliability, or one per row ({n_rows:,}), not {kept.size}.")
        return np.broadcast_to(kept, n_rows)


def _normalized(table: MassTable) -> MassTable:
    masks, values = table.without(0)
    survival = values.sum(axis=1, keepdims=True)
    return MassTable(masks, values / np.where(survival > 0, survival, 1))
