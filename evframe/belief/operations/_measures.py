"""What can be read from masses: set functions, transforms, kinds, measures and decisions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, UndefinedError, check_choice
from evframe.belief._frame import Label, Subset, check_power_set
from evframe.belief._labelled import in_frame_order
from evframe.belief._sets import Array, MassTable, SetFamily, row_blocks
from evframe.belief._validation import as_numbers
from evframe.belief.combining._lattice import subset_sums, superset_sums, weights_of
from evframe.belief.operations._base import Masses, OnUndefined, Value
from evframe.belief.operations._decisions import Criterion, Expectations, SetRule, check_loss


class Measures(Masses[Value]):
    # Set functions. Without a subset, each gives its value on all of them, in binary order.

    def mass(self, subset: Subset) -> Value:
        """The mass on exactly this set."""
        return self._per_row(self._storage.mass(self._query(subset))[:, 0])

    @overload
    def bel(self, subset: Subset) -> Value: ...
    @overload
    def bel(self) -> Array: ...
    def bel(self, subset: Subset | None = None) -> Any:
        """Belief: the mass of the non-empty sets inside ``subset``. It is not rescaled."""
        if subset is None:
            return self._per_row(subset_sums(self._on_power_set(self._table().without(0))))
        return self._per_row(self._storage.bel(self._query(subset))[:, 0])

    @overload
    def pl(self, subset: Subset) -> Value: ...
    @overload
    def pl(self) -> Array: ...
    def pl(self, subset: Subset | None = None) -> Any:
        """Plausibility: the mass of the sets that meet ``subset``. It is not rescaled."""
        if subset is None:
            return self._per_row(_plausibilities(self._on_power_set(self._table())))
        return self._per_row(self._storage.pl(self._query(subset))[:, 0])

    @overload
    def commonality(self, subset: Subset) -> Value: ...
    @overload
    def commonality(self) -> Array: ...
    def commonality(self, subset: Subset | None = None) -> Any:
        """The mass of the sets that hold ``subset``."""
        if subset is None:
            return self._per_row(superset_sums(self._on_power_set(self._table())))
        return self._per_row(self._storage.commonality(self._query(subset))[:, 0])

    @overload
    def implicability(self, subset: Subset) -> Value: ...
    @overload
    def implicability(self) -> Array: ...
    def implicability(self, subset: Subset | None = None) -> Any:
        """The mass of the sets inside ``subset``, the empty one included."""
        if subset is None:
            return self._per_row(subset_sums(self._on_power_set(self._table())))
        return self._per_row(self._storage.bel(self._query(subset))[:, 0] + self._on_empty())

    def conjunctive_weights(self) -> dict[frozenset[Label], Value]:
        """The weight of evidence for each set in the canonical decomposition; zeros left out.

        The multiplicative weight w is ``exp(-weight)``. A negative weight is legal, and means
        that the masses are not separable. It needs some mass on the whole frame.
        """
        return self._weights(dual=False)

    def disjunctive_weights(self) -> dict[frozenset[Label], Value]:
        """The same for the disjunctive decomposition, ``-ln v``. It needs mass on the empty set."""
        return self._weights(dual=True)

    # One value per hypothesis, in the frame's order.

    def singletons(self) -> Array:
        """The mass of each hypothesis alone, which is also its belief."""
        return self._per_row(self._storage.singletons())

    def contour(self) -> Array:
        """The plausibility of each hypothesis."""
        return self._per_row(self._storage.contour())

    def pignistic(self, *, on_undefined: OnUndefined = "raise") -> Array:
        """Probabilities that share each set's mass equally among its members."""
        return self._probabilities(self._storage.shares(), on_undefined)

    def plausibility_transform(self, *, on_undefined: OnUndefined = "raise") -> Array:
        """Probabilities in proportion to the contour."""
        return self._probabilities(self._storage.contour(), on_undefined)

    # Special kinds.

    def is_normal(self) -> Any:
        """No mass is on the empty set."""
        return self._per_row(self._on_empty() == 0)

    def is_dogmatic(self) -> Any:
        """No mass is on the whole frame."""
        return self._per_row(self._storage.by_size(lambda size: size == len(self._frame)) == 0)

    def is_vacuous(self) -> Any:
        """All the mass is on the whole frame."""
        return self._per_row(self._storage.by_size(lambda size: size != len(self._frame)) == 0)

    def is_bayesian(self) -> Any:
        """All the mass is on singletons."""
        return self._per_row(self._storage.by_size(lambda size: size != 1) == 0)

    def is_logical(self) -> Any:
        """There is one focal set."""
        return self._per_row((self._storage.largest(2).masses > 0).sum(axis=1) == 1)

    def is_simple(self) -> Any:
        """There is at most one focal set beside the frame."""
        return self._per_row((self._table().without(self._frame._full).values > 0).sum(axis=1) < 2)

    def is_consonant(self) -> Any:
        """The focal sets are nested."""
        masks, values = self._table()
        nested, last = np.ones(len(values), dtype=bool), np.zeros(len(values), dtype=masks.dtype)
        for j in np.argsort(masks):  # a set's mask is never below that of its subsets
            focal = values[:, j] > 0
            nested &= ~focal | (last & masks[j] == last)
            last[focal] = masks[j]
        return self._per_row(nested)

    def is_separable(self) -> Any:
        """The masses are a conjunctive combination of simple ones, and are not dogmatic."""
        masks, values = table = self._table()
        separable = table.column(self._frame._full) > 0
        if len(masks) > 2 and separable.any():
            weights = weights_of(MassTable(masks, values[separable]), len(self._frame))
            separable[separable] = (weights.values >= 0).all(axis=1)
        return self._per_row(separable)

    # Measures.

    def nonspecificity(self) -> Value:
        """The mean of log2 of the focal sets' sizes, in bits. The empty set counts as the frame."""
        width = len(self._frame)
        return self._per_row(
            self._storage.by_size(lambda size: np.log2(np.where(size, size, width)))
        )

    def pignistic_entropy(self, *, on_undefined: OnUndefined = "raise") -> Value:
        """Shannon's entropy of the pignistic probabilities, in bits."""
        return self._per_row(_entropy(np.atleast_2d(self.pignistic(on_undefined=on_undefined))))

    def deng_entropy(self) -> Value:
        """``-sum m(A) log2(m(A) / (2^|A| - 1))`` over the non-empty sets, in bits."""

        def log_subsets(size: Array) -> Array:
            return size + np.log2(1 - 0.5 ** np.where(size, size, np.inf))

        shannon = _entropy(self._table().without(0).values)
        return self._per_row(shannon + self._storage.by_size(log_subsets))

    def jousselme_distance(self, other: Masses[Any]) -> Any:
        """The distance to other masses, in [0, 1], with sets compared by their Jaccard index."""
        if other.frame != self._frame:
            raise InputError(f"The frames differ: {self._frame!r} and {other.frame!r}.")
        a, b = self._table(), other._table()
        if self._many and other._many and len(a.values) != len(b.values):
            raise InputError(f"The arrays have {len(a.values):,} and {len(b.values):,} rows.")
        model = self if self._many else other
        n_rows = model._storage.n_rows
        signed = [np.broadcast_to(v, (n_rows, v.shape[1])) for v in (a.values, -b.values)]
        masks = np.concatenate([a.masks, b.masks])
        masks, gap = MassTable(masks, np.hstack(signed)).moved_to(masks)
        sets, square = SetFamily.of_masks(len(self._frame), masks), np.zeros(n_rows)
        for block in row_blocks(len(sets), len(sets)):
            shared = sets.overlap(sets.holds[block])
            joined = sets.sizes[:, None] + sets.sizes[block] - shared
            jaccard = np.divide(shared, joined, out=np.ones_like(shared), where=joined > 0)
            square += ((gap @ jaccard) * gap[:, block]).sum(axis=1)
        return model._per_row(np.sqrt(np.maximum(square, 0) / 2))

    # Decisions.

    def expected_loss(
        self,
        loss: ArrayLike | None = None,
        criterion: Criterion = "pignistic",
        *,
        optimism: float = 0.5,
        on_undefined: OnUndefined = "raise",
    ) -> Array:
        """The expected loss of each act, given ``loss[true hypothesis, act]`` (zero-one if none).

        ``"upper"`` takes the worst loss in each focal set, ``"lower"`` the best, ``"pignistic"``
        the mean, and ``"hurwicz"`` mixes ``optimism`` of the best with the rest of the worst. An
        extra last row of ``loss`` is an unknown class: see :func:`~evframe.belief.loss_matrix`.
        A DataFrame's rows go by their labels. So do its acts, if they name every hypothesis.
        """
        table = check_loss(loss, self._frame)
        return self._per_row(self._expectations(on_undefined).of(table, criterion, optimism))

    def decide(
        self,
        loss: ArrayLike | None = None,
        criterion: Criterion = "pignistic",
        *,
        optimism: float = 0.5,
        on_undefined: OnUndefined = "raise",
    ) -> Any:
        """The position of the act of least :meth:`expected_loss`. A tie goes to the first."""
        if loss is None and criterion == "pignistic":
            self._check_defined(self._undefined(), on_undefined)
            return self._per_row(self._storage.best())
        losses = self.expected_loss(loss, criterion, optimism=optimism, on_undefined=on_undefined)
        return self._per_row(np.atleast_2d(losses).argmin(axis=1))

    def decide_set(
        self,
        loss: ArrayLike | None = None,
        rule: SetRule = "interval_dominance",
        *,
        on_undefined: OnUndefined = "raise",
    ) -> Array:
        """Which acts no other act beats, as booleans. Under zero-one loss the two rules agree."""
        check_choice("decision rule", rule, ("interval_dominance", "maximality"))
        if loss is None:
            self._check_defined(self._undefined(), on_undefined)
            return self._per_row(self._storage.undominated())
        table = check_loss(loss, self._frame)
        return self._per_row(getattr(self._expectations(on_undefined), rule)(table))

    def expected_utility(self, utilities: Any) -> tuple[Value, Value]:
        """The lowest and the highest expectation of a utility for each hypothesis."""
        if isinstance(utilities, Mapping):
            if absent := [label for label in self._frame if label not in utilities]:
                raise InputError(f"There is no utility for {absent[0]!r}.")
            utilities = [utilities[label] for label in self._frame]
        values = as_numbers(in_frame_order(self._frame, utilities, "utilities"), "utilities")
        if values.shape != (len(self._frame),):
            raise InputError(f"Give a utility for each of the {len(self._frame)} hypotheses.")
        expectations, table = self._expectations("raise"), check_loss(values[:, None], self._frame)
        lower, upper = expectations.lower(table)[:, 0], expectations.upper(table)[:, 0]
        return self._per_row(lower), self._per_row(upper)

    def _on_empty(self) -> Array:
        return self._storage.mass(self._query(frozenset()))[:, 0]

    def _undefined(self) -> Array:
        return self._storage.pl(~self._query(frozenset()))[:, 0] == 0

    def _on_power_set(self, table: MassTable) -> Array:
        check_power_set(len(self._frame))
        return table.over_power_set(len(self._frame))

    def _expectations(self, on_undefined: str) -> Expectations:
        expectations = Expectations(self._storage)
        self._check_defined(expectations.undefined, on_undefined)
        return expectations

    def _weights(self, dual: bool) -> dict[frozenset[Label], Value]:
        frame = self._frame
        flip = frame._full if dual else 0
        table = self._table().negated(flip)
        if len(rows := np.flatnonzero(table.column(frame._full) == 0)):
            needed = "the empty set" if dual else "the whole frame"
            where = f", and row {rows[0]} has none" if self._many else ""
            raise UndefinedError(f"These weights need some mass on {needed}{where}.", rows.tolist())
        masks, weights = weights_of(table, len(frame)).negated(flip)
        sets = map(frame._at, SetFamily.of_masks(len(frame), masks).positions())
        return {A: self._per_row(weight) for A, weight in zip(sets, weights.T, strict=True)}


def _entropy(probabilities: Array) -> Array:
    logs = np.log2(probabilities, out=np.zeros(probabilities.shape), where=probabilities > 0)
    return 0.0 - (probabilities * logs).sum(axis=1)


def _plausibilities(masses: Array) -> Array:
    """Pl on the power set by sums alone: ``Bel(frame) - Bel(not A)`` would lose small values."""
    apart, meeting = masses.copy(), np.zeros(masses.shape)
    for k in range(masses.shape[1].bit_length() - 1):
        # Bit k stops indexing the focal sets here, and starts to index the subset asked about.
        far, near = apart.reshape(-1, 2, 2**k), meeting.reshape(-1, 2, 2**k)
        near[:, 0] += near[:, 1]
        near[:, 1] = near[:, 0] + far[:, 1]
        far[:, 0], far[:, 1] = far[:, 0] + far[:, 1], far[:, 0].copy()
    return meeting
