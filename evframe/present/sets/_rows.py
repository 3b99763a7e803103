"""Each row's set, and what is worked out from the sets once for all who show them."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from evframe.belief import Assignment
from evframe.belief._sets import Array, row_blocks
from evframe.doubt._trials import ErrorRate
from evframe.present._answer import Answer
from evframe.present._why import is_mostly_ignorance
from evframe.present.sets._tally import Tally
from evframe.tasks.cluster._agreement import pair_counts


class SetRows(Answer):
    @cached_property
    def assignment(self) -> Assignment:
        """Each row's set."""
        return self.result.assignment()

    @cached_property
    def tally(self) -> Tally:
        """How many rows each set has."""
        (sets, which), result = self.assignment, self.result
        sizes = dict(zip(sets, np.bincount(which).tolist(), strict=True))
        return Tally(
            result.masses.frame, sizes, result.task, result.spec.status_rule, result.promise
        )

    @cached_property
    def intervals(self) -> Array:
        """The belief and the plausibility of each row's label, as two columns."""
        masses, parts = self.result.masses, []
        for rows in row_blocks(len(masses), len(masses.frame)):
            block, own = masses[rows], self.result.labels[rows, None]
            tables = (block.singletons(), block.contour())
            parts.append(np.hstack([np.take_along_axis(table, own, axis=1) for table in tables]))
        return np.concatenate(parts)

    @cached_property
    def classes(self) -> Array | None:
        """Each row's true class, as text."""
        return self.task.true_classes(self.table, self.result)

    @cached_property
    def truth(self) -> Array | None:
        """The same as positions in the frame, or -1. A clustering has none."""
        if self.classes is None:
            return None
        return self.task.truth(self.classes, self.result.masses.frame)

    @cached_property
    def _seen(self) -> ErrorRate:
        """How often the certain rows are wrong, as far as that is known."""
        if self.truth is None or self.classes is None or self.result._verdicts is None:
            return ErrorRate()
        return self.result._verdicts.seen(self.truth != self.result.labels, self.classes != "")

    @cached_property
    def _is_outlier(self) -> Array:
        sets, which = self.assignment
        return np.array([not members for members in sets])[which]

    @property
    def _in_doubt(self) -> Array:
        sets, which = self.assignment
        return np.array([len(members) > 1 for members in sets])[which]

    @property
    def _has_ranges(self) -> bool:
        """Masses that were made from measured probabilities alone only repeat them."""
        verdicts = self.result._verdicts
        return self.result.promise != "measured" or bool(verdicts and verdicts.radii is not None)

    @property
    def _is_ignorant(self) -> Array:
        return is_mostly_ignorance(*self.intervals.T) if self._has_ranges else super()._is_ignorant

    @property
    def _kinds(self) -> Array:
        return self.result.labels

    def _sums(self) -> Counter[Any]:
        return Counter() if self.classes is None else pair_counts(self.classes, self.result.labels)

    @property
    def _rates(self) -> tuple[ErrorRate, ...]:
        return (self._seen,)

    def _shown(self, rows: Array) -> dict[str, Any]:
        """These rows' answers, for a listing."""
        (sets, which), labels = self.assignment, self.result.masses.frame.labels
        return {
            "leans to": [str(labels[k]) for k in self.result.labels[rows]],
            "could be": [self.tally.name(sets[j]) or "an outlier" for j in which[rows]],
        }

    def _in_order(self, members: frozenset[Any]) -> list[int]:
        """A set's positions: grades from least to most, and other labels as in the frame."""
        positions, verdicts = self.result.masses.frame._positions(members), self.result._verdicts
        if verdicts is None or verdicts.order is None:
            return list(positions)
        return [k for k in verdicts.order.tolist() if k in positions]
