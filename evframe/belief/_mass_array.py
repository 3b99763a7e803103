"""Many mass functions on one frame, a row each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, check_choice, counted
from evframe.belief import _conversion, _display
from evframe.belief._frame import Frame, Label, Subset, as_frame
from evframe.belief._mass_function import MassFunction
from evframe.belief._sets import Array, MassTable, SetFamily, distinct_rows, mask_array, row_blocks
from evframe.belief._storage import Dense, Sparse, Storage
from evframe.belief._validation import reading_json
from evframe.belief.operations._constructors import Constructors
from evframe.belief.operations._measures import Measures
from evframe.belief.operations._revision import Revision

if TYPE_CHECKING:
    import pandas as pd

StatusRule: TypeAlias = Literal["interval_dominance", "largest_mass"]
STATUS_RULES = ("interval_dominance", "largest_mass")


class LargestMasses(NamedTuple):
    """Row i's r-th largest mass is ``masses[i, r]``, on the set ``sets[which[i, r]]``."""

    sets: tuple[frozenset[Label], ...]
    which: Array
    masses: Array


class Assignment(NamedTuple):
    """Row i is assigned to the set ``sets[which[i]]``, which is empty for an outlier."""

    sets: tuple[frozenset[Label], ...]
    which: Array

    def status(self) -> Array:
        """``"outlier"``, ``"certain"`` or ``"ambiguous"``: an empty set, one label, or more."""
        names = np.array(["outlier", "certain", "ambiguous"])
        return names[[min(len(members), 2) for members in self.sets]][self.which]


class MassArray(Constructors[Array], Measures[Array], Revision[Array]):
    """``n`` mass functions over shared focal sets, with ``MassFunction``'s methods row by row.

    Parameters
    ----------
    frame, focal_sets
        The hypotheses, and f subsets of them.
    masses
        An n x f table with a column per focal set. A SciPy sparse array stays sparse.
    rescale
        Divide each row by its sum, instead of refusing one that does not sum to 1.
    copy
        If false, a float array is adopted as it is, and must not be changed afterwards.
    """

    _many = True

    def __init__(
        self,
        frame: Frame,
        focal_sets: Iterable[Subset],
        masses: ArrayLike,
        *,
        rescale: bool = False,
        copy: bool = True,
    ) -> None:
        self._frame = as_frame(frame)
        sets = [self._frame._positions(subset) for subset in focal_sets]
        self._stored: Storage = _conversion.listed(self._frame, sets, masses, rescale, copy)

    @classmethod
    def from_weights(
        cls, frame: Frame, support: ArrayLike, against: ArrayLike | None = None
    ) -> Self:
        """Dempster's combination of weights of evidence for and against each hypothesis (n x c).

        With ``support`` alone, the focal sets are the singletons and the frame. With ``against``
        every non-empty set is focal, and the masses are kept in closed form: summaries and
        decisions then work on frames far too wide for ``masses``.
        """
        frame = as_frame(frame)
        return cls._wrap(frame, _conversion.from_weights(frame, support, against))

    @classmethod
    def stack(cls, rows: Iterable[MassFunction | MassArray]) -> Self:
        """Mass functions, or arrays of them, one below the other."""
        parts = list(rows)
        if not parts:
            raise InputError("There are no mass functions to stack.")
        frame = parts[0].frame
        if odd := [part.frame for part in parts if part.frame != frame]:
            raise InputError(f"The rows have different frames: {frame!r} and {odd[0]!r}.")
        return cls._wrap(frame, _conversion.stacked([part._storage for part in parts]))

    @classmethod
    def vacuous(cls, frame: Frame, n_rows: int) -> Self:
        """Total ignorance in every row."""
        return cls(frame, [as_frame(frame).omega], np.ones((n_rows, 1)))

    @classmethod
    def logical(cls, frame: Frame, subsets: Iterable[Subset]) -> Self:
        """Each row is certain that the truth lies in its subset."""
        frame = as_frame(frame)
        sets: dict[tuple[int, ...], int] = {}
        which = [sets.setdefault(tuple(frame._positions(A)), len(sets)) for A in subsets]
        return cls._wrap(frame, _conversion.logical(len(frame), list(sets), np.array(which, int)))

    @classmethod
    def random(
        cls, frame: Frame, n_rows: int, n_focal_sets: int | None = None, *, random_state: Any = None
    ) -> Self:
        """Uniformly drawn masses on shared non-empty sets: up to 15, unless told."""
        return cls._random(frame, n_rows, n_focal_sets, random_state)

    @property
    def n_focal_sets(self) -> int:
        """How many columns ``masses`` has, known without building it."""
        return self._stored.n_sets()

    @property
    def focal_sets(self) -> tuple[frozenset[Label], ...]:
        """The set of each column of ``masses``."""
        return tuple(map(self._frame._at, self._stored.family().positions()))

    @property
    def masses(self) -> Array:
        """The n x f table, read-only. One that would have to be built past 2 GB is refused."""
        table = self._stored.dense().view()
        table.flags.writeable = False
        return table

    def largest(self, count: int = 1) -> LargestMasses:
        """Each row's ``count`` largest masses and their sets. Zeros pad a row that has fewer."""
        if count < 1:
            raise InputError(f"count must be at least 1, not {count}.")
        sets, which, masses = self._stored.largest(count)
        return LargestMasses(tuple(map(self._frame._at, sets)), which, masses)

    def assignment(self, rule: StatusRule = "interval_dominance") -> Assignment:
        """The set that each row is assigned to. See :meth:`status` for the rules."""
        check_choice("status rule", rule, STATUS_RULES)
        top = self.largest()
        if rule == "largest_mass":
            sets, which = [*top.sets], top.which[:, 0].copy()
        else:
            sets, which = self._undominated()
        which[self._on_empty() >= top.masses[:, 0]] = len(sets)
        sets.append(frozenset())
        used = np.flatnonzero(np.bincount(which, minlength=1)).tolist()
        distinct = sorted({sets[j] for j in used}, key=self._set_order)
        places = {members: place for place, members in enumerate(distinct)}
        return Assignment(tuple(distinct), np.array([places.get(A, 0) for A in sets])[which])

    def status(self, rule: StatusRule = "interval_dominance") -> Array:
        """``"certain"``, ``"ambiguous"`` or ``"outlier"`` for each row.

        A row is an outlier if its largest mass is on the empty set. Otherwise it is certain if
        the rule leaves one hypothesis, and ambiguous if it leaves more. Interval dominance keeps
        each hypothesis whose plausibility reaches the largest belief. ``"largest_mass"`` keeps
        the focal set of largest mass, however small that mass is.
        """
        return self.assignment(rule).status()

    def to_pandas(self) -> pd.DataFrame:
        """The table of masses, with columns such as ``m(a|b)``."""
        import pandas as pd

        columns = [f"m({self._frame.format(A)})" for A in self.focal_sets]
        return pd.DataFrame(self.masses, columns=columns, copy=True)

    @classmethod
    def from_pandas(cls, frame: Frame, masses: pd.DataFrame, *, rescale: bool = False) -> Self:
        """Masses from the columns named like ``m(a|b)``; or, if there is none, like ``a|b``."""
        frame, names = as_frame(frame), {name: str(name) for name in masses.columns}
        marked = {k: v[2:-1] for k, v in names.items() if v.startswith("m(") and v.endswith(")")}
        texts = marked or names
        return cls(frame, map(frame.parse, texts.values()), masses[list(texts)], rescale=rescale)

    def to_json(self) -> str:
        """The frame and the masses as JSON, in the storage that they have."""
        return json.dumps(self._to_plain(), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of :meth:`to_json`."""
        with reading_json(cls.__name__):
            return cls._from_plain(json.loads(text))

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> MassFunction: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | Array) -> Self: ...
    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, tuple) and rows[1:] == (...,):  # how scikit-learn takes a fold's rows
            rows = rows[0]
        if isinstance(rows, int | np.integer):
            row = self._stored.take(np.array([range(len(self))[rows]]))
            return MassFunction._from_table(self._frame, _conversion.one_row(row))
        if not isinstance(rows, slice):
            rows = np.asarray(rows, dtype=None if np.size(rows) else int)
            if rows.ndim != 1 or rows.dtype.kind not in "biu":
                raise InputError("A MassArray is indexed by rows. For a set, use mass(subset).")
        return self._wrap(self._frame, self._stored.take(rows))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.masses, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return self._stored.n_rows

    def __iter__(self) -> Iterator[MassFunction]:
        return (self[row] for row in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MassArray):
            return NotImplemented
        alike = self._frame == other._frame and len(self) == len(other)
        return alike and _conversion.equal(self._stored, other._stored)

    def __hash__(self) -> int:
        return hash((self._frame, len(self)))

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *_display.text_lines(self._preview())])

    def _repr_html_(self) -> str:
        return _display.html_table(self._heading(), self._preview())

    def _heading(self) -> str:
        return f"{type(self).__name__}: {counted(len(self), 'row')} on {self._frame!r}"

    def _preview(self) -> list[list[str]]:
        shown = [*range(len(self))] if len(self) <= 10 else [*range(5), *range(len(self))[-5:]]
        part, name = self[shown], self._frame.format
        if self.n_focal_sets <= 8:
            header = [name(A) for A in self.focal_sets]
            cells = [[f"{mass:.4f}" for mass in row] for row in part.masses]
        else:
            sets, which, masses = part.largest(3)
            header = ["largest", "second", "third"]
            cells = [
                [
                    f"{name(sets[j])}: {mass:.4f}" if mass else ""
                    for j, mass in zip(*row, strict=True)
                ]
                for row in zip(which, masses, strict=True)
            ]
        lines = [[str(row), *line] for row, line in zip(shown, cells, strict=True)]
        if len(self) > len(shown):
            lines.insert(5, ["..."] * (len(header) + 1))
        return [["", *header], *lines]

    def _set_order(self, members: frozenset[Label]) -> tuple[int, list[int]]:
        return len(members) or len(self._frame) + 1, self._frame._positions(members)

    def _undominated(self) -> tuple[list[frozenset[Label]], Array]:
        storage, frame = self._stored, self._frame
        sets: list[frozenset[Label]] = []
        which, pending = np.zeros(len(self), dtype=np.int64), np.arange(len(self))
        if isinstance(storage, Sparse) and len(frame) > 1:
            count, one = storage.dominance()
            sets = [*(frozenset([label]) for label in frame), frame.omega]
            which = np.where(count == 1, one, len(frame))
            pending = np.flatnonzero((count > 1) & (count < len(frame)))
        for block in row_blocks(len(pending), len(frame)):
            found, index = distinct_rows(storage.take(pending[block]).undominated())
            which[pending[block]] = len(sets) + index
            sets += map(frame._at, found)
        return sets, which

    @property
    def _storage(self) -> Storage:
        return self._stored

    @classmethod
    def _wrap(cls, frame: Frame, storage: Storage) -> Self:
        made = object.__new__(cls)
        made._frame, made._stored = frame, storage
        return made

    @classmethod
    def _from_table(cls, frame: Frame, table: MassTable) -> Self:
        masks, values = table.pruned()
        if not len(masks):
            masks, values = mask_array([frame._full], len(frame)), np.ones((0, 1))
        return cls._wrap(frame, Dense(SetFamily.of_masks(len(frame), masks), values))

    def _to_plain(self) -> dict[str, Any]:
        return {"frame": self._frame._to_plain(), **self._stored.arrays()}

    @classmethod
    def _from_plain(cls, plain: dict[str, Any]) -> Self:
        frame = Frame._from_plain(plain["frame"])
        return cls._wrap(frame, _conversion.from_plain(frame, plain))
