"""Maps between frames, each given by the image of every label."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from evframe._errors import InputError, listed
from evframe.belief._frame import Frame, Label, Subset
from evframe.belief._sets import Array


class Refinement:
    """Splits each label of a coarse frame into one or more labels of a fine one.

    ``Refinement(fine, {"ground": {"grass", "road"}, "upright": {"tree", "obstacle", "sky"}})``.
    The parts must cover the fine frame without overlap. The coarse frame is made from the keys,
    unless it is given.
    """

    def __init__(
        self, fine: Frame, parts: Mapping[Label, Subset], coarse: Frame | None = None
    ) -> None:
        self._fine, self._coarse = fine, Frame(list(parts)) if coarse is None else coarse
        self._parts = {label: fine.subset(part) for label, part in parts.items()}
        self._parents = np.full(len(fine), -1)
        for label, part in self._parts.items():
            positions = fine._positions(part)
            if taken := [fine.labels[k] for k in positions if self._parents[k] >= 0]:
                raise InputError(f"{taken[0]!r} is in two parts of the refinement.")
            self._parents[positions] = self._coarse.index(label)
        if empty := [label for label in self._coarse if not self._parts.get(label)]:
            raise InputError(f"The refinement gives no part to {listed(map(repr, empty))}.")
        if left := [fine.labels[k] for k in np.flatnonzero(self._parents < 0)]:
            raise InputError(f"No part of the refinement holds {listed(map(repr, left))}.")

    @property
    def fine(self) -> Frame:
        """The frame of the parts' members."""
        return self._fine

    @property
    def coarse(self) -> Frame:
        """The frame with one label per part."""
        return self._coarse

    @property
    def parts(self) -> Mapping[Label, frozenset[Label]]:
        """The fine labels under each coarse one."""
        return MappingProxyType(self._parts)

    def __repr__(self) -> str:
        parts = (f"{label!r}: {self._fine.format(part)}" for label, part in self._parts.items())
        return f"Refinement({listed(parts)})"


def projection(joint: Frame, margin: Frame) -> Array:
    """For each label of ``joint``, the position in ``margin`` of the label that it falls under."""
    if not (joint.variables and margin.variables) and joint.omega == margin.omega:
        return np.array([margin.index(label) for label in joint])
    if not margin.variables or not set(margin.variables) <= set(joint.variables):
        raise InputError(
            f"{margin!r} is not a variable of {joint!r}, nor the same labels in another order."
        )
    shape = [len(v) for v in joint.variables]
    order = [*map(joint.variables.index, margin.variables)]
    places = np.arange(len(margin)).reshape([len(v) for v in margin.variables])
    others = [axis for axis in range(len(shape)) if axis not in order]
    aligned = np.expand_dims(places.transpose(np.argsort(order)), others)
    return np.broadcast_to(aligned, shape).ravel()
