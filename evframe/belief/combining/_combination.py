"""Combining sources, and the registry in which rules are looked up by name."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from evframe._errors import InputError, InputTypeError, PluginError, unknown_name
from evframe._parameters import ParameterInfo, describe_parameters
from evframe.belief._closed_form import ClosedForm
from evframe.belief._frame import Frame
from evframe.belief._mass_array import MassArray
from evframe.belief._mass_function import MassFunction
from evframe.belief._sets import Array, MassTable
from evframe.belief._validation import as_unit_interval, as_weights
from evframe.belief.combining import _rules
from evframe.belief.combining._conjunction import SAFE_SURVIVAL, conjoin
from evframe.belief.line._combination import Stack
from evframe.belief.line._grfn import GRFN
from evframe.belief.operations._base import Masses, OnUndefined

M = TypeVar("M", bound=Masses[Any] | GRFN)
Sources: TypeAlias = Iterable[M] | Mapping[str, M]
Weights: TypeAlias = Any
"""A list, an array, or a mapping or Series by the sources' names."""

_SMALL_PRODUCT = 150
"""Below this many pairs of focal sets, a Python loop is quicker than a NumPy call."""


@dataclass(frozen=True)
class CombinationRule:
    """A named way to pool sources.

    ``combine`` takes a sequence of ``MassFunction`` on one frame, and returns one. For
    ``MassArray`` sources it is called row by row, unless it ``takes_arrays``: then it gets them
    whole. Its further parameters that have defaults are the rule's own, and are declared as an
    estimator's are. One named ``weights`` gets a number for each source.

    >>> first = CombinationRule("first", "The first source", lambda sources: sources[0])
    >>> first.parameters()
    ()
    """

    name: str
    title: str
    combine: Callable[..., Any]
    summary: str = ""
    takes_arrays: bool = False

    def parameters(self) -> tuple[ParameterInfo, ...]:
        """The rule's own parameters, which :func:`combine` passes on to it."""
        return tuple(info for info in describe_parameters(self.combine) if info.name != "weights")


class _Need(NamedTuple):
    holds: Callable[[MassFunction | MassArray], Any]
    wording: str
    quoted: Callable[[MassFunction], str]


class _BuiltIn(NamedTuple):
    title: str
    compute: Callable[..., MassTable]
    need: _Need | None = None
    weighted: bool = False


_NORMAL = _Need(
    lambda m: m.is_normal(),
    "no mass on the empty set",
    lambda m: f"has m({{}}) = {m.mass(frozenset()):g}. Normalise it first",
)
_SUBNORMAL = _Need(
    lambda m: np.logical_not(m.is_normal()), "some mass on the empty set", lambda m: "has m({}) = 0"
)
_NON_DOGMATIC = _Need(
    lambda m: np.logical_not(m.is_dogmatic()),
    "some mass on the whole frame",
    lambda m: "has m(*) = 0. Discount it a little first",
)
_SEPARABLE = _Need(
    lambda m: m.is_separable(),
    "sources that are combinations of simple masses, with some mass on the whole frame",
    lambda m: (
        _NON_DOGMATIC.quoted(m)
        if m.is_dogmatic()
        else f"has the negative weight of evidence {min(m.conjunctive_weights().values()):g}"
    ),
)

_BUILT_IN = {
    "dempster": _BuiltIn("Dempster's rule", _rules.dempster),
    "conjunctive": _BuiltIn("Conjunctive (unnormalised)", _rules.conjunctive),
    "disjunctive": _BuiltIn("Disjunctive", _rules.disjunctive),
    "yager": _BuiltIn("Yager's rule", _rules.yager),
    "dubois_prade": _BuiltIn("Dubois-Prade", _rules.dubois_prade, _NORMAL),
    "pcr6": _BuiltIn("PCR6", _rules.pcr6, _NORMAL),
    "cautious": _BuiltIn("Cautious", _rules.cautious, _NON_DOGMATIC),
    "bold": _BuiltIn("Bold", _rules.bold, _SUBNORMAL),
    "mean": _BuiltIn("Mean", _rules.mean, weighted=True),
    "murphy": _BuiltIn("Murphy's rule", _rules.murphy, weighted=True),
    "lns": _BuiltIn("LNS (many sources)", _rules.lns, _SEPARABLE),
    "evidential_reasoning": _BuiltIn(
        "Evidential reasoning (weighted criteria)",
        _rules.evidential_reasoning,
        _NORMAL,
        weighted=True,
    ),
}
BUILT_IN_RULES = tuple(_BUILT_IN)

_load_rules: Callable[[], Mapping[str, CombinationRule]] = dict


def set_rule_loader(loader: Callable[[], Mapping[str, CombinationRule]]) -> None:
    """Say where further rules come from. It is asked only for a name that is not built in."""
    global _load_rules
    _load_rules = loader


def combination_rules() -> dict[str, CombinationRule]:
    """Every rule that :func:`combine` knows, by name: the built-in ones, then the plugins'."""

    def described(name: str, rule: _BuiltIn) -> CombinationRule:
        summary = rule.compute.__doc__ or ""
        return CombinationRule(name, rule.title, lambda sources: combine(sources, name), summary)

    return {name: described(name, rule) for name, rule in _BUILT_IN.items()} | dict(_load_rules())


def combine(
    sources: Sources[M],
    rule: str = "dempster",
    *,
    on_undefined: OnUndefined = "raise",
    weights: Weights = None,
    **parameters: Any,
) -> M:
    """Pool any number of sources, all at once, by the named rule.

    Parameters
    ----------
    sources
        ``MassFunction`` or ``MassArray`` objects, in a list or in a dictionary whose keys name them
        in errors. Arrays are combined row by row, and a ``MassFunction`` among them applies to
        every row. Sources on different named variables are extended to their product first.
        Or they are all ``GRFN``: ``"dempster"`` reweights their modes, and ``"conjunctive"`` does
        not.
    rule, parameters
        A name in :func:`combination_rules`, and the arguments of a plugin's rule.
    on_undefined
        Total conflict under a normalised rule raises ``TotalConflictError``. With ``"vacuous"``,
        such a row becomes total ignorance instead.
    weights
        A number for each source, in order or by name. The mean, Murphy's rule and evidential
        reasoning take them as shares. Any other rule discounts each source by its weight.
    """
    if (
        rule == "dempster"
        and on_undefined == "raise"
        and weights is None
        and not parameters
        and (type(sources) is list or type(sources) is tuple)
        and len(sources) == 2
        and (quick := _small_dempster(*sources)) is not None
    ):
        return quick
    sources = _gathered(sources)
    if numbers := _fuzzy_numbers(sources):
        if parameters:
            raise unknown_name(f"{rule} parameter", next(iter(parameters)), ())
        combined: Any = Stack.of(numbers, _weights(weights, sources)).combined(rule, on_undefined)
        return combined
    pool = Pool(sources)
    shares = pool.weights(weights)
    if rule not in _BUILT_IN:
        return pool.apply(_plugin_rule(rule), shares, parameters)
    if parameters:
        raise unknown_name(f"{rule} parameter", next(iter(parameters)), ())
    _, compute, need, weighted = _BUILT_IN[rule]
    if shares is not None and not weighted:
        pool.discount(shares)
    if need:
        pool.require(need, rule)
    closed = [m._storage for m in pool.sources if m._many and isinstance(m._storage, ClosedForm)]
    if rule == "dempster" and len(closed) == len(pool.sources):  # weights of evidence add up
        support, against = sum(m.support for m in closed), sum(m.against for m in closed)
        return pool.model.from_weights(pool.frame, support, against)
    extra = {"shares": shares / shares.sum()} if weighted and shares is not None else {}
    table = compute(pool.tables(), len(pool.frame), **extra)
    return pool.model._defined(table, on_undefined, pool.blame)


def conflict(sources: Sources[M]) -> Any:
    """The mass that the conjunctive rule gives to the empty set: a float, or one per row.

    Parameters
    ----------
    sources
        Mass functions or arrays of them, as :func:`combine` takes them. For ``GRFN`` sources, it is
        1 less the mean height of their product, which is above 0 even if they agree.
    """
    sources = _gathered(sources)
    if numbers := _fuzzy_numbers(sources):
        return Stack.of(numbers).conflict()[()]
    pool = Pool(sources)
    return pool.model._per_row(conjoin(pool.tables(), len(pool.frame)).conflict)


def combine_contours(sources: Sources[M], *, on_undefined: OnUndefined = "raise") -> Array:
    """The contour of the sources' Dempster combination, scaled to sum to 1, without building it.

    Contours multiply, so this costs O(c) a source. The scale of the contour itself would need the
    whole combination; ratios, ranks and the most plausible hypothesis do not.
    """
    pool = Pool(sources)
    with np.errstate(divide="ignore"):
        logs = np.atleast_2d(sum(np.log(source.contour()) for source in pool.sources))
    contour = np.exp(logs - logs.max(axis=1, initial=-1e300, keepdims=True))
    return pool.model._probabilities(contour, on_undefined)


def listed_sources(sources: Sources[Any]) -> list[tuple[str, Any]]:
    """Each source, with what errors call it."""
    sources = _gathered(sources)
    if isinstance(sources, Mapping):
        named = [(f"source {key!r}", source) for key, source in sources.items()]
    else:
        named = [(f"sources[{s}]", source) for s, source in enumerate(sources)]
    if not named:
        raise InputError("There are no sources to combine.")
    for title, source in named:
        if not isinstance(source, MassFunction | MassArray):
            raise InputTypeError(f"{title} is a {type(source).__name__}, not a mass function.")
    return named


def _gathered(sources: Sources[Any]) -> list[Any] | Mapping[str, Any]:
    if isinstance(sources, Masses | GRFN) or not isinstance(sources, Iterable):
        raise InputTypeError("Give the sources in a list: combine([m1, m2]).")
    return sources if isinstance(sources, Mapping) else list(sources)


def _fuzzy_numbers(sources: list[Any] | Mapping[str, Any]) -> list[Any]:
    """The sources, if any is a GRFN."""
    values = list(sources.values() if isinstance(sources, Mapping) else sources)
    return values if any(isinstance(source, GRFN) for source in values) else []


def _weights(weights: Weights, sources: list[Any] | Mapping[str, Any]) -> Array | None:
    if weights is None:
        return None
    if hasattr(weights, "keys") and isinstance(sources, Mapping):
        named = dict(weights)
        if unknown := [name for name in named if name not in sources]:
            raise unknown_name("source", unknown[0], sources)
        if absent := [key for key in sources if key not in named]:
            raise InputError(f"The source {absent[0]!r} has no weight.")
        weights = [named[key] for key in sources]
    elif isinstance(weights, Mapping):
        raise InputError("Weights by name need sources by name: combine({'a': m1, ...}).")
    shares = as_weights(weights, "weights")
    if shares.shape != (len(sources),) or not 0 < shares.sum() < np.inf:
        raise InputError(f"Give a finite weight for each of the {len(sources)} sources, not all 0.")
    return shares


class Pool:
    """Sources that have been checked against each other and brought to one frame."""

    def __init__(self, sources: Sources[Any]) -> None:
        named = listed_sources(sources)
        self.titles, self.sources = [title for title, _ in named], [source for _, source in named]
        self.keys = list(sources) if isinstance(sources, Mapping) else None
        self.frame = self._common_frame()
        arrays = [s for s, source in enumerate(self.sources) if isinstance(source, MassArray)]
        self.model = self.sources[arrays[0] if arrays else 0]
        self.n_rows = len(self.model) if arrays else 1
        for s in arrays:
            if len(self.sources[s]) != self.n_rows:
                raise InputError(
                    f"{self.titles[s]} has {len(self.sources[s]):,} rows, but "
                    f"{self.titles[arrays[0]]} has {self.n_rows:,}."
                )

    def weights(self, weights: Weights) -> Array | None:
        return _weights(weights, self.sources if self.keys is None else dict.fromkeys(self.keys))

    def discount(self, shares: Array) -> None:
        kept = as_unit_interval(shares, "Under this rule, a weight")
        self.sources = [m.discount(share) for m, share in zip(self.sources, kept, strict=True)]

    def tables(self) -> list[MassTable]:
        tables = [source._table() for source in self.sources]
        if self.n_rows == 1:
            return tables
        return [MassTable(m, np.broadcast_to(v, (self.n_rows, len(m)))) for m, v in tables]

    def row(self, row: int) -> list[MassFunction]:
        return [m[row] if isinstance(m, MassArray) else m for m in self.sources]

    def require(self, need: _Need, rule: str) -> None:
        for s, source in enumerate(self.sources):
            if len(failing := np.flatnonzero(np.logical_not(need.holds(source)))):
                where = f"row {failing[0]} of " if isinstance(source, MassArray) else ""
                raise InputError(
                    f"The rule {rule!r} needs {need.wording}, but {where}{self.titles[s]} "
                    f"{need.quoted(self.row(int(failing[0]))[s])}."
                )

    def blame(self, row: int) -> str:
        """Which source rules out the last hypothesis that those before it allow."""
        possible = np.logical_and.accumulate([m.contour() > 0 for m in self.row(row)])
        last = int(np.argmin(possible.any(axis=1)))
        cause = "rules out all that the sources before it allow" if last else "allows nothing"
        return (
            f"The sources are in total conflict (conflict = 1): {self.titles[last]} {cause}. "
            "Discount them, or use a rule such as 'yager'"
        )

    def apply(self, rule: CombinationRule, shares: Array | None, parameters: dict[str, Any]) -> Any:
        infos = {info.name: info for info in rule.parameters()}
        for name, value in parameters.items():
            if name not in infos:
                raise unknown_name(f"{rule.name} parameter", name, infos)
            infos[name].check(value)
        if shares is not None and "weights" in inspect.signature(rule.combine).parameters:
            parameters = {**parameters, "weights": shares}
        elif shares is not None:
            self.discount(shares)
        if rule.takes_arrays and isinstance(self.model, MassArray):
            whole = rule.combine([self.model._like(table) for table in self.tables()], **parameters)
            if not isinstance(whole, MassArray) or len(whole) != self.n_rows:
                raise PluginError(
                    f"The rule {rule.name!r} must return a MassArray with a row for each row."
                )
            return whole
        results = [rule.combine(self.row(row), **parameters) for row in range(self.n_rows)]
        if wrong := [result for result in results if not isinstance(result, MassFunction)]:
            raise PluginError(
                f"The rule {rule.name!r} returned a {type(wrong[0]).__name__}, not a MassFunction."
            )
        return type(self.model).stack(results) if isinstance(self.model, MassArray) else results[0]

    def _common_frame(self) -> Frame:
        frame: Frame = self.sources[0].frame
        odd = next((s for s, source in enumerate(self.sources) if source.frame != frame), None)
        if odd is None:
            return frame
        if not all(source.frame.variables for source in self.sources):
            other = self.sources[odd].frame
            way_out = "extend(frame)" if other.omega == frame.omega else "refine or balloon"
            raise InputError(
                f"The sources have different frames: {self.titles[0]} is on {frame!r}, and "
                f"{self.titles[odd]} on {other!r}. Bring them to one with {way_out}."
            )
        frame = Frame.product(*(source.frame for source in self.sources))
        self.sources = [source.extend(frame) for source in self.sources]
        return frame


def _plugin_rule(name: str) -> CombinationRule:
    rules = _load_rules()
    if name not in rules:
        raise unknown_name("combination rule", name, [*_BUILT_IN, *rules])
    return rules[name]


def _small_dempster(a: Any, b: Any) -> Any:
    """Two small mass functions, as people combine them in loops; ``None`` for anything else."""
    if type(a) is not MassFunction or type(b) is not MassFunction:
        return None
    frame, left, right = a._frame, a._focal, b._focal
    if len(left) * len(right) > _SMALL_PRODUCT or (frame is not b._frame and frame != b._frame):
        return None
    sums: dict[int, float] = {}
    for A, x in left.items():
        for B, y in right.items():
            if (C := A & B) and (product := x * y):
                sums[C] = sums[C] + product if C in sums else product
    if (survival := math.fsum(sums.values())) < SAFE_SURVIVAL:
        return None
    for C in sums:
        sums[C] /= survival
    return MassFunction._trusted(frame, sums)
