"""One declaration per parameter drives its validation, its form field and its help."""

from __future__ import annotations

import inspect
import json
import math
import numbers
import operator
import re
import sys
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import cache
from typing import Annotated, Any, Literal, Union

import numpy as np

from evframe._errors import InputError

_BOUNDS = {
    "ge": ("at least", operator.ge),
    "gt": ("above", operator.gt),
    "le": ("at most", operator.le),
    "lt": ("below", operator.lt),
}
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Parameter:
    """Describes a parameter: ``beta: Annotated[float, Parameter("Fuzziness.", gt=1)] = 2``.

    The type gives the kind of value, and a ``Literal`` the choices. The bounds apply to numbers.
    An ``advanced`` parameter is folded away in the app, and a ``hidden`` one is for scripts only.
    """

    help: str = ""
    _: KW_ONLY
    label: str = ""
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None
    advanced: bool = False
    hidden: bool = False


@dataclass(frozen=True, kw_only=True)
class ParameterInfo(Parameter):
    """A declaration together with what its type allows, as plain data."""

    name: str
    default: Any = None
    choices: tuple[Any, ...] = ()
    kinds: tuple[str, ...] = ()
    """Any of ``int``, ``float``, ``bool``, ``str``, ``none``, ``list`` and ``object``."""

    @property
    def allowed(self) -> str:
        """What it accepts, in words."""
        limits = " and ".join(
            f"{words} {getattr(self, bound):g}"
            for bound, (words, _) in _BOUNDS.items()
            if getattr(self, bound) is not None
        )
        limits = f" ({limits})" if limits else ""
        wording = {
            "int": f"a whole number{limits}",
            "float": f"a number{limits}",
            "bool": "true or false",
            "str": "text",
            "list": "a list",
            "object": "an object",
            "none": "None",
        }
        *others, last = [*map(repr, self.choices), *(wording[kind] for kind in self.kinds)]
        return f"{', '.join(others)} or {last}" if others else last

    def check(self, value: Any) -> None:
        """Raise ``InputError`` unless the value is allowed."""
        if not self._allows(value):
            shown = value.item() if isinstance(value, np.generic) else value
            raise InputError(f"{self.name} must be {self.allowed}, not {shown!r}.")

    def parse(self, text: str) -> Any:
        """The checked value that a person means by this text. A list is JSON, or ``1,2,3``."""
        text = text.strip()
        readings: list[Any] = [c for c in self.choices if str(c).casefold() == text.casefold()]
        if "none" in self.kinds and text.casefold() in ("", "none"):
            readings.append(None)
        if "bool" in self.kinds and text.casefold() in _WORDS:
            readings.append(_WORDS[text.casefold()])
        for read in (int, float):
            readings += _attempt(read, text)
        if "list" in self.kinds:
            readings += _attempt(json.loads, text if text.startswith("[") else f"[{text}]")
        readings.append(text)
        value = next((value for value in readings if self._allows(value)), readings[0])
        self.check(value)
        return value

    def format(self, value: Any) -> str:
        """The text that :meth:`parse` reads as this value."""
        if isinstance(value, list | tuple):
            text = json.dumps(value)
            return text if "[" in text[1:] or len(value) < 2 else text[1:-1]
        return re.sub(r"\.0$", "", repr(value)) if isinstance(value, float) else str(value)

    def _allows(self, value: Any) -> bool:
        kinds = self.kinds
        if value is None:
            return "none" in kinds
        if isinstance(value, bool | np.bool_):
            return "bool" in kinds
        if isinstance(value, str):
            return value in self.choices or "str" in kinds
        if isinstance(value, numbers.Real):
            whole = isinstance(value, numbers.Integral)
            fits = ("float" in kinds and math.isfinite(value)) or ("int" in kinds and whole)
            limits = ((getattr(self, bound), test) for bound, (_, test) in _BOUNDS.items())
            inside = all(limit is None or test(value, limit) for limit, test in limits)
            return value in self.choices or (fits and inside)
        return "object" in kinds or ("list" in kinds and hasattr(value, "__len__"))


def _attempt(read: Callable[[str], Any], text: str) -> list[Any]:
    try:
        return [read(text)]
    except ValueError:
        return []


@cache
def describe_parameters(target: Callable[..., Any]) -> tuple[ParameterInfo, ...]:
    """The parameters of a class or a function that have a default."""
    function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
    scope = vars(sys.modules.get(getattr(function, "__module__", ""), types))
    return tuple(
        _describe(parameter, scope)
        for parameter in inspect.signature(target).parameters.values()
        if parameter.default is not parameter.empty
    )


def check_parameters(estimator: Any) -> None:
    """Check each of an estimator's parameters against its declaration."""
    for info in describe_parameters(type(estimator)):  # type: ignore[arg-type]
        info.check(getattr(estimator, info.name))
    if getattr(estimator, "n_jobs", None) == 0:
        raise InputError("n_jobs cannot be 0. Use None for all cores.")


def _describe(parameter: inspect.Parameter, scope: Mapping[str, Any]) -> ParameterInfo:
    hint, default = _resolved(parameter, scope), parameter.default
    declared = Parameter()
    if typing.get_origin(hint) is Annotated:
        hint, *extras = typing.get_args(hint)
        declared = next((x for x in reversed(extras) if isinstance(x, Parameter)), declared)
    choices: list[Any] = []
    kinds = ["none"] if default is None else []
    for option in _options(hint):
        if typing.get_origin(option) is Literal:
            choices += typing.get_args(option)
        else:
            kinds += _kinds(option)
    if "float" in kinds:
        kinds = [kind for kind in kinds if kind != "int"]
    fields = asdict(declared)
    fields["label"] = declared.label or parameter.name.replace("_", " ").capitalize()
    fields["hidden"] = declared.hidden or (not choices and set(kinds) <= {"object", "none"})
    order = ["int", "float", "bool", "str", "list", "object", "none"]
    return ParameterInfo(
        **fields,
        name=parameter.name,
        default=default,
        choices=tuple(choices),
        kinds=tuple(kind for kind in order if kind in kinds),
    )


def _resolved(parameter: inspect.Parameter, scope: Mapping[str, Any]) -> Any:
    """Its annotation; or, where that is missing or cannot be resolved, its default's type."""
    if parameter.annotation is not parameter.empty:
        holder = types.SimpleNamespace(__annotations__={"hint": parameter.annotation})
        try:
            return typing.get_type_hints(holder, dict(scope), include_extras=True)["hint"]
        except NameError:
            pass
    return type(parameter.default) if type(parameter.default) in (bool, int, float) else Any


def _options(hint: Any) -> list[Any]:
    hint = getattr(hint, "__value__", hint)  # an alias made by the type statement
    if typing.get_origin(hint) in (Union, types.UnionType):
        return [option for part in typing.get_args(hint) for option in _options(part)]
    return [hint]


def _kinds(option: Any) -> list[str]:
    if option is Any:
        return ["float", "bool", "str", "list", "object", "none"]
    base = typing.get_origin(option) or option
    if base in (int, float, bool, str):
        return [base.__name__]
    if base is types.NoneType:
        return ["none"]
    listlike = isinstance(base, type) and issubclass(base, Sequence | np.ndarray)
    return ["list" if listlike else "object"]
