"""One mass function."""

from __future__ import annotations

import html
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evframe._errors import InputError, InputTypeError, listed
from evframe.belief._frame import Frame, Label, Subset, as_frame
from evframe.belief._sets import Array, MassTable, SetFamily, mask_array
from evframe.belief._storage import Dense
from evframe.belief._validation import as_numbers, reading_json
from evframe.belief.operations._constructors import Constructors
from evframe.belief.operations._measures import Measures
from evframe.belief.operations._revision import Revision

if TYPE_CHECKING:
    import pandas as pd


class MassFunction(Constructors[float], Measures[float], Revision[float]):
    """Masses on subsets of a frame, which sum to 1. It is immutable, and compares by value.

    ``masses`` maps subsets to masses, or lists such pairs. Mass on the empty set is allowed and
    kept. Masses that do not sum to 1 are refused, unless ``rescale`` is set.
    """

    _many = False

    def __init__(
        self,
        frame: Frame,
        masses: Mapping[Any, float] | Iterable[tuple[Subset, float]],
        *,
        rescale: bool = False,
    ) -> None:
        frame = as_frame(frame)
        try:
            items = masses.items() if hasattr(masses, "items") else masses
            pairs = [(subset, mass) for subset, mass in items]
        except (TypeError, ValueError):
            raise InputTypeError("masses must map each subset to its mass.") from None
        given: dict[int, float] = {}
        for subset, mass in pairs:
            if (mask := frame._mask(subset)) in given:
                raise InputError(f"The set {frame.format(subset)} is given a mass twice.")
            given[mask] = mass
        values = self._rows(as_numbers(list(given.values()), "masses"), "masses", len(given))
        checked = self._checked(frame, MassTable(mask_array(given, len(frame)), values), rescale)
        self._frame, self._focal = frame, checked._focal

    @classmethod
    def vacuous(cls, frame: Frame) -> Self:
        """Total ignorance: all the mass on the whole frame."""
        frame = as_frame(frame)
        return cls._trusted(frame, {frame._full: 1.0})

    @classmethod
    def logical(cls, frame: Frame, subset: Subset) -> Self:
        """Certainty that the truth lies in ``subset``, and nothing more."""
        frame = as_frame(frame)
        return cls._trusted(frame, {frame._mask(subset): 1.0})

    @classmethod
    def random(
        cls, frame: Frame, n_focal_sets: int | None = None, *, random_state: Any = None
    ) -> Self:
        """Uniformly drawn masses on uniformly drawn non-empty sets: up to 15, unless told."""
        return cls._random(frame, 1, n_focal_sets, random_state)

    @property
    def focal_sets(self) -> tuple[frozenset[Label], ...]:
        """The sets with some mass, in binary order."""
        return tuple(map(self._frame._at, self._storage.sets.positions()))

    def items(self) -> Iterator[tuple[frozenset[Label], float]]:
        """Each focal set with its mass."""
        return zip(self.focal_sets, self._arrays.values[0].tolist(), strict=True)

    def isclose(self, other: MassFunction, *, atol: float = 1e-9) -> bool:
        """The frames are equal, and no mass differs by more than ``atol``."""
        a, b = self._focal, other._focal
        close = (abs(a.get(mask, 0) - b.get(mask, 0)) <= atol for mask in a | b)
        return self._frame == other._frame and all(close)

    def to_pandas(self) -> pd.Series:
        """The masses, indexed by the text of their sets."""
        import pandas as pd

        return pd.Series(self._by_text(), name="mass").rename_axis("set")

    @classmethod
    def from_pandas(cls, frame: Frame, masses: pd.Series, *, rescale: bool = False) -> Self:
        """The inverse of :meth:`to_pandas`."""
        frame = as_frame(frame)
        pairs = [(frame.parse(str(text)), mass) for text, mass in masses.items()]
        return cls(frame, pairs, rescale=rescale)

    def to_json(self) -> str:
        """The frame and the masses as JSON, with every digit."""
        return json.dumps({"frame": self._frame._to_plain(), "masses": self._by_text()})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of :meth:`to_json`."""
        with reading_json(cls.__name__):
            plain = json.loads(text)
            frame = Frame._from_plain(plain["frame"])
            return cls(frame, [(frame.parse(A), mass) for A, mass in plain["masses"].items()])

    def __getitem__(self, subset: Subset) -> float:
        return self._focal.get(self._frame._mask(subset), 0.0)

    def __iter__(self) -> Iterator[frozenset[Label]]:
        return iter(self.focal_sets)

    def __contains__(self, subset: Subset) -> bool:
        return self[subset] > 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._arrays.values[0], dtype=dtype)

    def __len__(self) -> int:
        return len(self._focal)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MassFunction):
            return NotImplemented
        return self._frame == other._frame and self._focal == other._focal

    def __hash__(self) -> int:
        return hash((self._frame, frozenset(self._focal.items())))

    def __repr__(self) -> str:
        return f"MassFunction({listed((f'{A}: {m:.6g}' for A, m in self._by_size()), 16)})"

    def _repr_html_(self) -> str:
        rows = [f"<tr><th>{html.escape(A)}</th><td>{m:.6g}</td></tr>" for A, m in self._by_size()]
        more = f"<tr><td colspan=2>and {len(rows) - 64:,} more</td></tr>" * (len(rows) > 64)
        return f"<table><tr><th>set</th><th>mass</th></tr>{''.join(rows[:64])}{more}</table>"

    def _by_text(self) -> dict[str, float]:
        return {self._frame.format(A): mass for A, mass in self.items()}

    def _by_size(self) -> list[tuple[str, float]]:
        items = sorted(self.items(), key=lambda item: len(item[0]))
        return [(self._frame.format(A), mass) for A, mass in items]

    @classmethod
    def _trusted(cls, frame: Frame, focal: dict[int, float]) -> Self:
        made = object.__new__(cls)
        made._frame, made._focal = frame, focal
        return made

    @classmethod
    def _from_table(cls, frame: Frame, table: MassTable) -> Self:
        masks, values = table
        if not (values.all() and (masks[1:] > masks[:-1]).all()):
            focal = np.flatnonzero(values[0])
            focal = focal[np.argsort(masks[focal])]
            table = MassTable(masks[focal], values[:, focal])
        made = object.__new__(cls)
        made._frame, made._arrays = frame, table
        return made

    # The masses are held as a dictionary or as arrays, and the other form is made on demand.

    @cached_property
    def _focal(self) -> dict[int, float]:
        masks, values = self._arrays
        return dict(zip(masks.tolist(), values[0].tolist(), strict=True))

    @cached_property
    def _arrays(self) -> MassTable:
        masks = sorted(self._focal)
        return MassTable(
            mask_array(masks, len(self._frame)), np.array([[*map(self._focal.get, masks)]])
        )

    @cached_property
    def _storage(self) -> Dense:
        masks, values = self._arrays
        return Dense(SetFamily.of_masks(len(self._frame), masks), values)

    def _table(self) -> MassTable:
        return self._arrays
