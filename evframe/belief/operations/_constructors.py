"""Ways to make masses. For a ``MassArray``, each argument has one entry per row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, TotalConflictError
from evframe.belief._closed_form import ClosedForm
from evframe.belief._frame import Frame, Subset, as_frame, check_power_set
from evframe.belief._labelled import in_frame_order, loss_in_frame_order
from evframe.belief._sets import (
    Array,
    MassTable,
    check_cells,
    mask_array,
    membership,
    singleton_masks,
)
from evframe.belief._storage import Storage
from evframe.belief._validation import (
    RESCALE_ADVICE,
    as_numbers,
    as_unit_interval,
    as_weights,
    check_entries,
    divisors,
)
from evframe.belief.combining._lattice import mobius
from evframe.belief.operations._base import Masses, Value

_NEVER = 1500.0
"""A weight of evidence that leaves no plausibility, to double precision."""


class Constructors(Masses[Value]):
    @classmethod
    def simple(
        cls,
        frame: Frame,
        subset: Subset,
        mass: ArrayLike | None = None,
        *,
        weight: ArrayLike | None = None,
    ) -> Self:
        """``mass`` on one set and the rest on the frame; or ``1 - exp(-weight)`` on that set."""
        frame = as_frame(frame)
        if (mass is None) == (weight is None):
            raise InputError("Give a simple mass function either a mass or a weight.")
        if weight is None:
            support = cls._rows(as_unit_interval(mass, "mass"), "mass")
            values = np.column_stack([support, 1 - support])
        else:
            weights = cls._rows(as_weights(weight, "weight"), "weight")
            values = np.column_stack([-np.expm1(-weights), np.exp(-weights)])
        masks = mask_array([frame._mask(subset), frame._full], len(frame))
        return cls._from_table(frame, MassTable(masks, values).moved_to(masks))

    @classmethod
    def bayesian(
        cls, frame: Frame, probabilities: ArrayLike | Mapping[Any, float], *, rescale: bool = False
    ) -> Self:
        """A probability distribution: mass on singletons only. ``rescale`` takes counts too."""
        frame = as_frame(frame)
        values = cls._per_label(frame, probabilities, "probabilities")
        masks = singleton_masks(len(frame))
        return cls._checked(frame, MassTable(masks, values), rescale)

    @classmethod
    def consonant(cls, frame: Frame, possibility: ArrayLike | Mapping[Any, float]) -> Self:
        """Nested focal sets whose contour is ``possibility``; ``1 - max`` goes to the empty set."""
        frame = as_frame(frame)
        levels = as_unit_interval(cls._per_label(frame, possibility, "possibility"), "possibility")
        order = np.argsort(-levels, axis=1, kind="stable")
        singletons = singleton_masks(len(frame))
        check_cells(levels.size, len(frame) // 64 + 1)
        cuts = np.cumsum(singletons[order], axis=1)
        steps = -np.diff(np.take_along_axis(levels, order, axis=1), axis=1, prepend=1, append=0)
        cuts = np.column_stack([cuts[:, 0] * 0, cuts])
        rows, columns = np.nonzero(steps)
        masks, place = np.unique(cuts[rows, columns], return_inverse=True)
        check_cells(len(levels), len(masks))
        values = np.zeros((len(levels), len(masks)))
        values[rows, place] = steps[rows, columns]
        return cls._from_table(frame, MassTable(masks, values))

    @classmethod
    def from_counts(
        cls, frame: Frame, counts: ArrayLike | Mapping[Any, float], strength: float = 2
    ) -> Self:
        """The imprecise Dirichlet model: ``strength`` unseen cases could be of any hypothesis."""
        frame = as_frame(frame)
        seen = as_weights(cls._per_label(frame, counts, "counts"), "counts")
        unseen = np.full((len(seen), 1), as_weights(strength, "strength"))
        masks = np.append(singleton_masks(len(frame)), mask_array([frame._full], len(frame)))
        return cls._checked(
            frame, MassTable(masks, np.hstack([seen, unseen])).moved_to(masks), True
        )

    @classmethod
    def from_dirichlet(cls, frame: Frame, alpha: ArrayLike | Mapping[Any, float]) -> Self:
        """The masses of a Dirichlet law with a uniform prior, as in evidential deep learning."""
        values = cls._per_label(as_frame(frame), alpha, "alpha")
        if not (values >= 1).all():
            raise InputError(f"alpha must be at least 1 for each hypothesis, not {values.min():g}.")
        return cls.from_counts(frame, values - 1 if cls._many else values[0] - 1, values.shape[1])

    @classmethod
    def from_likelihoods(
        cls, frame: Frame, likelihoods: ArrayLike | Mapping[Any, float], *, relative: bool = False
    ) -> Self:
        """Smets's generalised Bayesian theorem, normalised: each counts against its hypothesis.

        A likelihood is the plausibility of what was seen, if that hypothesis holds. Densities may
        pass 1, so give those as ``relative``: each row is then divided by its largest.
        """
        frame = as_frame(frame)
        values = as_weights(cls._per_label(frame, likelihoods, "likelihoods"), "likelihoods")
        if not (largest := values.max(axis=1, keepdims=True)).all():
            raise TotalConflictError(
                "What was seen has a likelihood of 0 under every hypothesis.",
                np.flatnonzero(largest == 0).tolist(),
            )
        values = as_unit_interval(
            values / largest if relative else values, "Unless relative, a likelihood"
        )
        with np.errstate(divide="ignore"):
            against = np.minimum(-np.log(values), _NEVER)
        return cls._wrap(frame, ClosedForm(np.zeros(values.shape), against))

    @classmethod
    def from_confusion(cls, frame: Frame, confusion: ArrayLike, said: Any) -> Self:
        """What a source's answer is worth, given ``confusion[truth, answer]`` as counts or shares.

        The chance of that answer under each truth goes to :meth:`from_likelihoods`. A truth that
        was never seen stays fully plausible.
        """
        frame = as_frame(frame)
        counts = as_weights(
            loss_in_frame_order(frame, confusion, "The confusion matrix"), "confusion"
        )
        if counts.shape != (len(frame), len(frame)):
            raise InputError(f"confusion must have shape {(len(frame),) * 2}, not {counts.shape}.")
        totals = counts.sum(axis=1, keepdims=True)
        chances = np.divide(counts, totals, out=np.ones(counts.shape), where=totals > 0)
        answers = [*map(frame.index, said)] if cls._many else frame.index(said)
        return cls.from_likelihoods(frame, chances.T[answers])

    @classmethod
    def _wrap(cls, frame: Frame, storage: Storage) -> Self:
        return cls._from_table(frame, storage.table())

    @classmethod
    def from_bel(cls, frame: Frame, values: ArrayLike) -> Self:
        """The masses behind a belief function, given on every subset in binary order."""
        bel = cls._per_subset(frame, values, "belief")
        masses = mobius(bel[:, ::-1])[:, ::-1].copy()
        masses[:, 0] = _remainder(bel[:, -1])
        return cls._inverted(frame, masses, "belief")

    @classmethod
    def from_pl(cls, frame: Frame, values: ArrayLike) -> Self:
        """The masses behind a plausibility function, given on every subset in binary order."""
        pl = cls._per_subset(frame, values, "plausibility")
        masses = 0.0 - mobius(pl)[:, ::-1]
        masses[:, 0] = _remainder(pl[:, -1])
        return cls._inverted(frame, masses, "plausibility")

    @classmethod
    def from_commonality(cls, frame: Frame, values: ArrayLike) -> Self:
        """The masses behind a commonality function, given on every subset in binary order."""
        masses = mobius(cls._per_subset(frame, values, "commonality"))
        return cls._inverted(frame, masses, "commonality")

    @classmethod
    def _random(cls, frame: Frame, n_rows: int, n_focal_sets: int | None, seed: Any) -> Self:
        frame = as_frame(frame)
        rng, width = np.random.default_rng(seed), len(frame)
        count = min(frame._full, 15) if n_focal_sets is None else n_focal_sets
        if not 1 <= count <= frame._full:
            raise InputError(f"A frame of {width} labels cannot have {count:,} focal sets.")
        check_cells(max(n_rows, 8), count)
        if width < 63:
            masks = rng.choice(frame._full, count, replace=False) + 1
        else:
            drawn: set[int] = set()
            while len(drawn) < count:
                drawn |= {int.from_bytes(rng.bytes(width // 8 + 1)) % frame._full + 1}
            masks = mask_array(drawn, width)
        return cls._from_table(
            frame, MassTable(np.sort(masks), rng.dirichlet(np.ones(count), n_rows))
        )

    @classmethod
    def _checked(cls, frame: Frame, table: MassTable, rescale: bool = False) -> Self:
        def describe(row: int, column: int) -> str:
            holds = membership(table.masks[column : column + 1], len(frame))[0]
            name = f"m({frame.format(frame._at(np.flatnonzero(holds)))})"
            return f"{name} of row {row}" if cls._many else name

        check_entries(table.values, describe)
        sums = divisors(table.values.sum(axis=1), rescale, cls._many)
        values = table.values.copy() if sums is None else table.values / sums[:, None]
        return cls._from_table(frame, MassTable(table.masks, values))

    @classmethod
    def _inverted(cls, frame: Frame, masses: Array, kind: str) -> Self:
        try:
            return cls._checked(
                as_frame(frame), MassTable(np.arange(masses.shape[1]), masses).pruned()
            )
        except InputError as error:
            cause = str(error).removesuffix(RESCALE_ADVICE)
            raise InputError(f"These values are not a {kind} function. {cause}") from None

    @classmethod
    def _rows(cls, values: Array, name: str, *length: int) -> Array:
        """``values`` with a first axis of rows, which a ``MassFunction``'s arguments lack."""
        if values.ndim != len(length) + cls._many or values.shape[cls._many :] != length:
            shape = ", ".join(["n_rows"] * cls._many + [str(size) for size in length])
            wanted = f"have shape ({shape})" if shape else "be one number"
            raise InputError(f"{name} must {wanted}, but has shape {values.shape}.")
        return values if cls._many else values[None]

    @classmethod
    def _per_label(cls, frame: Frame, values: Any, name: str) -> Array:
        if isinstance(values, Mapping):
            given = {frame.index(label): value for label, value in values.items()}
            columns = [as_numbers(given.get(k, 0.0), name) for k in range(len(frame))]
            values = np.stack(np.broadcast_arrays(*columns), axis=-1)
        return cls._rows(as_numbers(in_frame_order(frame, values, name), name), name, len(frame))

    @classmethod
    def _per_subset(cls, frame: Frame, values: ArrayLike, kind: str) -> Array:
        check_power_set(len(frame))
        table = cls._rows(as_numbers(values, kind), f"A {kind} function", 2 ** len(frame))
        if not np.isfinite(table).all():
            raise InputError(f"The {kind} function holds a value that is not finite.")
        if kind != "commonality" and table[:, 0].any():
            raise InputError(f"The {kind} of the empty set must be 0, not {table[:, 0].max():g}.")
        return table


def _remainder(total: Array) -> Array:
    return np.where(np.abs(1 - total) > 16 * np.finfo(float).eps, 1 - total, 0.0)
