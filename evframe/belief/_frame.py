"""Frames of discernment: the hypotheses, and the ways to name a subset of them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evframe._errors import InputError, InputTypeError, TooLargeError, listed, unknown_name

Label: TypeAlias = "str | int | float | bool | tuple[Label, ...]"
Subset: TypeAlias = "Label | Iterable[Label]"

MAX_POWER_SET = 24
"""The widest frame whose subsets are ever all listed."""
MAX_PRODUCT = 2**24

_ITEM = re.compile(r"((?:\\.|[^|\\]|\\$)*)(\||$)", re.DOTALL)


class Frame:
    """A finite, ordered set of hypotheses, exactly one of which is true.

    Labels are strings, numbers, booleans or tuples of these. Wherever a subset is taken, a label
    stands for its singleton and any other collection for the set of its items. A string is never
    split. A ``name`` makes the frame a variable, which can be part of a :meth:`product`.
    """

    def __init__(self, labels: Iterable[Label], name: str | None = None) -> None:
        if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
            raise InputTypeError(f"A frame takes a list of labels, not {labels!r}.")
        if isinstance(labels, set | frozenset):
            labels = sorted(labels, key=repr)
        self._labels = tuple(_plain(label) for label in labels)
        self._index = {label: position for position, label in enumerate(self._labels)}
        self._name = name
        self._factors: tuple[Frame, ...] = ()
        if not self._labels:
            raise InputError("A frame needs at least one label.")
        if len(self._index) < len(self._labels):
            twice = next(x for i, x in enumerate(self._labels) if self._index[x] != i)
            raise InputError(f"The label {twice!r} is repeated in the frame.")

    @classmethod
    def product(cls, *frames: Frame) -> Frame:
        """The joint frame of named variables. Its labels are tuples, one item per variable."""
        variables: dict[str | None, Frame] = {}
        for frame in frames:
            if not frame.variables:
                raise InputError(f"{frame!r} needs a name to be a variable: Frame(..., name=...).")
            for variable in frame.variables:
                if variables.setdefault(variable.name, variable) != variable:
                    raise InputError(
                        f"The variable {variable.name!r} has two different frames: "
                        f"{variables[variable.name]!r} and {variable!r}."
                    )
        factors = tuple(variables.values())
        if not factors:
            raise InputError("A product needs at least one variable.")
        if len(factors) == 1:
            return factors[0]
        if (size := math.prod(map(len, factors))) > MAX_PRODUCT:
            raise TooLargeError(
                f"The product of {listed(variables)} has {size:,} labels, and the limit is "
                f"{MAX_PRODUCT:,}. Marginalise the variables that you no longer need."
            )
        return _Product(factors)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The hypotheses, in order."""
        return self._labels

    @property
    def name(self) -> str | None:
        """The variable's name, if this frame is one."""
        return self._name

    @property
    def variables(self) -> tuple[Frame, ...]:
        """The factors of a product, a named frame itself, or nothing."""
        return self._factors or (() if self._name is None else (self,))

    @property
    def omega(self) -> frozenset[Label]:
        """The whole frame, as a subset."""
        return frozenset(self._labels)

    @cached_property
    def _full(self) -> int:
        return (1 << len(self)) - 1

    def index(self, label: Label) -> int:
        """The position of a label."""
        if label not in self:
            raise unknown_name("label", label, self._labels)
        return self._index[label]

    def subset(self, subset: Subset) -> frozenset[Label]:
        """A label or a collection of labels as a set, checked against the frame."""
        return self._at(self._positions(subset))

    def subsets(self) -> list[frozenset[Label]]:
        """Every subset, in binary order: bit k of a subset's position says if it holds label k."""
        check_power_set(len(self), limit=20)
        sets: list[frozenset[Label]] = [frozenset()]
        for label in self._labels:
            sets += [members | {label} for members in sets]
        return sets

    def where(self, **values: Subset) -> frozenset[Label]:
        """The labels of a product whose variables take these values: ``where(sky="clear")``."""
        names = [variable.name for variable in self.variables]
        allowed = {}
        for name, subset in values.items():
            if name not in names:
                raise unknown_name("variable", name, names)
            allowed[names.index(name)] = self.variables[names.index(name)].subset(subset)
        choices = [
            allowed.get(axis, variable.labels) for axis, variable in enumerate(self.variables)
        ]
        return frozenset(
            itertools.product(*choices) if self._factors else choices[0] if choices else self
        )

    def format(self, subset: Subset) -> str:
        r"""A subset as text: ``a|b``, ``*`` for the frame, ``{}`` for the empty set.

        A backslash escapes ``|``, itself, outer spaces, and a label that reads ``*`` or ``{}``.
        """
        positions = self._positions(subset)
        if len(positions) == len(self) > 1:
            return "*"
        return "|".join(self._texts[position] for position in positions) or "{}"

    def parse(self, text: str) -> frozenset[Label]:
        """The subset that :meth:`format` writes this way. Spaces around a label are ignored."""
        if text.strip() == "*":
            return self.omega
        exact, loose = self._by_text
        members = set()
        for item in _raw_items(text):
            if (label := exact.get(item, loose.get(_unescape(item)))) is None:
                raise unknown_name("label", _unescape(item), self._labels)
            members.add(label)
        return frozenset(members)

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels)

    def __contains__(self, label: object) -> bool:
        try:
            return label in self._index
        except TypeError:
            return False

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Frame) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        if self._factors:
            return f"Frame.product({', '.join(map(repr, self._factors))})"
        name = "" if self._name is None else f", name={self._name!r}"
        return f"Frame([{listed(map(repr, self._labels), 20)}]{name})"

    def _key(self) -> tuple[Any, ...]:
        return self._labels, self._name, self._factors

    def _positions(self, subset: Any) -> list[int]:
        if subset in self or isinstance(subset, str) or not isinstance(subset, Iterable):
            return [self.index(subset)]
        return sorted({self.index(label) for label in subset})

    def _mask(self, subset: Subset) -> int:
        positions = self._positions(subset)
        if len(positions) < 256:
            return sum(1 << position for position in positions)
        bits = np.bincount(positions, minlength=len(self)).astype(bool)
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def _at(self, positions: Iterable[int]) -> frozenset[Label]:
        return frozenset(self._labels[position] for position in positions)

    @cached_property
    def _texts(self) -> list[str]:
        # The label "1" beside the number 1 is told apart by a backslash.
        others = {_text(label) for label in self._labels if not isinstance(label, str)}
        return [
            "\\" * (isinstance(label, str) and label in others) + _escape(_text(label))
            for label in self._labels
        ]

    @cached_property
    def _by_text(self) -> tuple[dict[str, Label], dict[str, Label]]:
        loose = {_text(label): label for label in self._labels}
        return dict(zip(self._texts, self._labels, strict=True)), loose

    def _to_plain(self) -> dict[str, Any]:
        if self._factors:
            return {"variables": [factor._to_plain() for factor in self._factors]}
        return {"labels": list(self._labels), "name": self._name}

    @classmethod
    def _from_plain(cls, plain: dict[str, Any]) -> Frame:
        if "variables" in plain:
            return cls.product(*map(cls._from_plain, plain["variables"]))
        return cls(map(_tuples, plain["labels"]), plain.get("name"))


class _Product(Frame):
    """A product frame, which lists its tuples only if all are asked for."""

    def __init__(self, factors: tuple[Frame, ...]) -> None:
        self._factors, self._name = factors, None
        self._shape = tuple(map(len, factors))

    @cached_property
    def _labels(self) -> tuple[Label, ...]:  # type: ignore[override]
        return tuple(itertools.product(*self._factors))

    def index(self, label: Label) -> int:
        """The position of a label."""
        if label not in self:
            raise unknown_name("label", label, itertools.islice(self, 1000))
        assert isinstance(label, tuple)
        position = 0
        for factor, size, item in zip(self._factors, self._shape, label, strict=True):
            position = position * size + factor._index[item]
        return position

    def __len__(self) -> int:
        return math.prod(self._shape)

    def __iter__(self) -> Iterator[Label]:
        return itertools.product(*self._factors)

    def __contains__(self, label: object) -> bool:
        fits = isinstance(label, tuple) and len(label) == len(self._factors)
        return fits and all(map(Frame.__contains__, self._factors, label))  # type: ignore[call-overload]

    def _key(self) -> tuple[Any, ...]:
        return self._factors

    def _at(self, positions: Iterable[int]) -> frozenset[Label]:
        indices = np.unravel_index(np.fromiter(positions, np.int64), self._shape)
        items = (
            [f._labels[k] for k in index.tolist()]
            for f, index in zip(self._factors, indices, strict=True)
        )
        return frozenset(zip(*items, strict=True))


def as_frame(frame: Frame | Iterable[Label]) -> Frame:
    return frame if isinstance(frame, Frame) else Frame(frame)


def mentioned_labels(text: str) -> list[str]:
    """The labels that the text of a subset names, for readers that have no frame yet."""
    return [] if text.strip() == "*" else [_unescape(item) for item in _raw_items(text)]


def set_name(frame: Frame, members: frozenset[Any]) -> str:
    """A set in words: ``a or b``."""
    if len(members) == len(frame) > 2:
        return "any of them"
    names = [str(frame.labels[k]) for k in frame._positions(members)]
    return " or ".join(names) if len(names) < 6 else listed(names, 4)


def check_power_set(width: int, limit: int = MAX_POWER_SET) -> None:
    if width > limit:
        raise TooLargeError(
            f"A frame of {width} labels has 2^{width} subsets, and at most 2^{limit} are listed. "
            "Ask for the subsets that you need, or coarsen the frame."
        )


def _plain(label: Any) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, tuple):
        return tuple(_plain(item) for item in label)
    if not isinstance(label, str | int | float):
        raise InputTypeError(
            f"{label!r} cannot be a label. Use strings, numbers, booleans or tuples of these."
        )
    if label != label:
        raise InputError("NaN cannot be a label.")
    return label


def _tuples(label: Any) -> Any:
    return tuple(map(_tuples, label)) if isinstance(label, list) else label


def _text(label: Label) -> str:
    return f"({', '.join(map(_text, label))})" if isinstance(label, tuple) else str(label)


def _escape(text: str) -> str:
    if text in ("*", "{}", "∅", '""'):
        return "\\" + text
    return re.sub(r"[|\\]|\A\s|\s\Z", r"\\\g<0>", text) or '""'


def _unescape(item: str) -> str:
    # Any other backslash is kept, so that a typed label such as a\b means what it says.
    return "" if item == '""' else re.sub(r'\\([|\\*{∅"\s])', r"\1", item)


def _raw_items(text: str) -> list[str]:
    """The items between unescaped bars, still escaped, without the spaces around them."""
    if text.strip() in ("{}", "∅"):
        return []
    items = []
    for match in _ITEM.finditer(text):
        items.append(re.sub(r"(\\.)|\s+\Z", r"\1", match[1].lstrip(), flags=re.DOTALL))
        if not match[2]:
            break
    if "" in items:
        raise InputError(f"The set {text!r} has an empty label. Write {{}} for the empty set.")
    return items
