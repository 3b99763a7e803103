"""Whether stored values have the form that was declared for them. A form is plain data.

========================  ======================================================================
``"positive"``            One value of a kind in ``_RANGES`` or ``_TYPES``
``"positive[c, d]"``      An array. A name is one length throughout, and ``_`` is any length
``"<c[n]"``, ``"=c"``     Positions below a length that came earlier; a length itself
``"masses[n, c]"``        n mass functions on c labels; and likewise ``"frame[c]"``
``{"key": form}``         The items of a mapping, or the fields of a record. One that is absent
                          counts as ``None``, and those that are not listed may be anything
``[form]``                Any number of items, or a mapping's values, each with lengths of its own
``(form, form)``          The first of these that fits
``None``, a class, a set  ``None``, an instance, a member
A function                A value of which it is true
========================  ======================================================================
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from evframe._errors import InputError
from evframe._parameters import check_parameters
from evframe.belief import Frame, MassArray

Sizes: TypeAlias = dict[str, int]
Estimator = TypeVar("Estimator")

_MOST, _LEAST, _SLACK = float(np.finfo(float).max), 5e-324, 1e-6
_RANGES = {
    "number": ("iuf", -_MOST, _MOST),
    "limit": ("iuf", -np.inf, np.inf),
    "positive": ("iuf", _LEAST, _MOST),
    "nonnegative": ("iuf", 0, _MOST),
    "share": ("iuf", -_SLACK, 1 + _SLACK),
    "distribution": ("iuf", -_SLACK, 1 + _SLACK),
    "covariance": ("f", -_MOST, _MOST),
    "whole": ("iu", -np.inf, np.inf),
    "count": ("iu", 0, np.inf),
}
"""Each kind's NumPy types and bounds. NaN is within none."""
_TYPES = {"real": "iuf", "flag": "biu", "text": "UOT", "any": "biufcmMOSTUV"}


class DamageError(InputError):
    """``flaw`` says what is wrong, for a message that names the file."""

    def __init__(self, flaw: str) -> None:
        super().__init__(flaw)
        self.flaw = flaw

    def __str__(self) -> str:
        return f"The model is damaged: {self.flaw}."


def check_state(state: Any, form: Any, **sizes: int) -> dict[str, int]:
    """Refuse a stored state that lacks this form, and return the lengths that the form names.

    ``sizes`` gives the lengths that are known already.

    >>> check_state({"centers_": np.zeros((3, 2))}, {"centers_": "number[c, d]"}, d=2)
    {'d': 2, 'c': 3}
    """
    if (place := misfit(state, form, sizes)) is not None:
        raise DamageError(f"its state{place} is not valid")
    return sizes


def restore_state(estimator: Estimator, state: Mapping[str, Any], form: Any) -> Estimator:
    """Give an estimator its stored attributes that end in an underscore, if they have this form."""
    try:
        check_parameters(estimator)
    except InputError as error:
        raise DamageError(str(error).rstrip(".")) from None
    check_state(state, {"n_features_in_": (None, "=d"), "feature_names_in_": (None, "text[d]")})
    check_state(state, form)
    vars(estimator).update({k: v for k, v in state.items() if k[-1:] == "_" and k[0] != "_"})
    return estimator


def misfit(value: Any, form: Any, sizes: Sizes) -> str | None:
    """The path to the first part that does not fit, if any. ``sizes`` gains the lengths found."""
    if isinstance(form, tuple):
        places = []
        for option in form:
            tried = dict(sizes)
            if (place := misfit(value, option, tried)) is None:
                sizes.update(tried)
                return None
            places.append(place)
        return max(places, key=len)
    if isinstance(form, dict):
        is_mapping = isinstance(value, Mapping)
        for key, part in form.items():
            item = value.get(key) if is_mapping else getattr(value, key, None)
            if (place := misfit(item, part, sizes)) is not None:
                return f".{key}{place}"
        return None
    if isinstance(form, list):
        if not isinstance(value, list | tuple | Mapping):
            return ""
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if (place := misfit(item, form[0], dict(sizes))) is not None:
                return f"[{key!r}]{place}"
        return None
    try:
        return None if _fits(value, form, sizes) else ""
    except (TypeError, ValueError):  # a value so wrong that the question cannot be put
        return ""


def _fits(value: Any, form: Any, sizes: Sizes) -> bool:
    if form is None:
        return value is None
    if isinstance(form, type):
        return isinstance(value, form)
    if isinstance(form, set):
        return value in form
    if callable(form):
        return bool(form(value))
    kind, lengths = _parsed(form)
    if kind == "masses":
        return isinstance(value, MassArray) and _sized(
            (len(value), len(value.frame)), lengths, sizes
        )
    if kind == "frame":
        return isinstance(value, Frame) and _sized((len(value),), lengths, sizes)
    if kind[0] == "=":
        return isinstance(value, int | np.integer) and _sized((int(value),), (kind[1:],), sizes)
    if kind in ("text", "any") and isinstance(value, list | tuple):
        array = np.fromiter(value, object, len(value))
    else:
        array = np.asarray(value) if np.isscalar(value) else value
    return (
        isinstance(array, np.ndarray)
        and _sized(array.shape, lengths, sizes)
        and _holds(array, kind, sizes)
    )


def _holds(array: Any, kind: str, sizes: Sizes) -> bool:
    if kind == "text" and array.dtype.kind == "O":
        return all(issubclass(each, str) for each in set(map(type, array.flat)))
    if kind in _TYPES:
        return array.dtype.kind in _TYPES[kind]
    types, least, most = ("iu", 0, sizes[kind[1:]] - 1) if kind[0] == "<" else _RANGES[kind]
    if array.dtype.kind not in types:
        return False
    if not array.size:
        return True
    if not (least <= float(array.min()) and float(array.max()) <= most):
        return False
    if kind == "covariance":
        np.linalg.cholesky(array)  # which raises a ValueError unless they are positive definite
    return kind != "distribution" or bool(np.abs(array.sum(axis=-1) - 1).max() < 1e-3)


def _sized(shape: tuple[int, ...], lengths: tuple[str, ...], sizes: Sizes) -> bool:
    return len(shape) == len(lengths) and all(
        name == "_" or found == (int(name) if name.isdigit() else sizes.setdefault(name, found))
        for name, found in zip(lengths, shape, strict=True)
    )


@cache
def _parsed(form: str) -> tuple[str, tuple[str, ...]]:
    kind, _, lengths = form.partition("[")
    return kind, tuple(re.findall(r"\w+", lengths))
