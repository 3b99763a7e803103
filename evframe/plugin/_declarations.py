"""What plugins contribute. Code is named as ``"module:attribute"``, and loaded on use."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from evframe._errors import PluginError, check_choice
from evframe._parameters import ParameterInfo, describe_parameters

API_VERSION = 1
"""The plugin API of this release. A plugin that declares a later one is refused."""

TaskName: TypeAlias = Literal["clustering", "classification", "regression", "fusion"]
InputKind: TypeAlias = Literal[
    "features", "dissimilarities", "classes", "partial_labels", "soft_labels", "pairs"
]


@dataclass(frozen=True)
class Input:
    """Something that ``fit`` takes under ``keyword``.

    Features and classes need no declaration. ``when`` holds the parameter values under which the
    input applies: ``Input("dissimilarities", "X", when={"metric": "precomputed"})``.
    """

    kind: InputKind
    keyword: str
    _: KW_ONLY
    title: str = ""
    required: bool = False
    when: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_choice("input kind", self.kind, get_args(InputKind))


@dataclass(frozen=True)
class View:
    """Something to ask a fitted estimator for. It returns a ``Plot`` or a ``Listing``.

    ``function(estimator, dataset)`` also gets the keyword that ``takes`` names: ``row``, a
    position; ``pair``, two positions; or ``grid``, a ``Grid``. Its further parameters that have
    defaults become fields of a form. A view ``in_summary`` is printed by ``evframe run``.
    """

    name: str
    title: str
    function: str
    _: KW_ONLY
    takes: Literal["row", "pair", "grid"] | None = None
    in_summary: bool = False

    def __post_init__(self) -> None:
        if self.takes is not None:
            check_choice("view argument", self.takes, ("row", "pair", "grid"))

    def load(self) -> Callable[..., Any]:
        """Import the function."""
        return _resolve(self.function)

    def parameters(self) -> tuple[ParameterInfo, ...]:
        """Its parameters with defaults. This imports the function."""
        return tuple(p for p in describe_parameters(self.load()) if p.name != self.takes)


@dataclass(frozen=True)
class Algorithm:
    """A scikit-learn estimator, offered to the command line and the app.

    Lists are sorted by ``order``, and the first method of a task is its job's default. A job
    starts from the ``recommended`` parameters. A ``probabilistic`` method's pignistic probabilities
    estimate the chance of being right, so a job can estimate its risk from them.
    With ``takes_dask``, ``fit`` accepts a Dask array and sets a ``LazyPartition``.
    Raise ``state_version`` when the fitted state changes form, so that old releases refuse it.
    ``passes_on`` names a parameter that collects, as a mapping, any that the estimator lacks.
    """

    name: str
    title: str
    task: TaskName
    estimator: str
    _: KW_ONLY
    summary: str = ""
    citation: str = ""
    inputs: Sequence[Input] = ()
    views: Sequence[View] = ()
    recommended: Mapping[str, Any] = field(default_factory=dict)
    probabilistic: bool = False
    takes_dask: bool = False
    order: int = 100
    api_version: int = API_VERSION
    state_version: int = 1
    passes_on: str = ""

    def __post_init__(self) -> None:
        check_choice("task", self.task, get_args(TaskName))
        if not isinstance(self.estimator, str) or ":" not in self.estimator:
            raise PluginError(f"estimator must read 'module:Class', not {self.estimator!r}.")

    def load(self) -> Any:
        """Import the estimator's class."""
        return _resolve(self.estimator)

    def parameters(self) -> tuple[ParameterInfo, ...]:
        """The estimator's parameters. This imports it."""
        return describe_parameters(self.load())


@dataclass(frozen=True)
class DatasetSource:
    """An example: ``load()`` returns columns by name, as a dictionary or a DataFrame.

    With ``algorithm`` it is a ready experiment. ``target``, ``labels`` and ``id`` name columns as
    on the command line, and ``pairs`` gives pairs of row positions by ``fit`` keyword.
    """

    name: str
    title: str
    load: Callable[[], Any]
    _: KW_ONLY
    summary: str = ""
    algorithm: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    target: str | None = None
    labels: str | None = None
    id: str | None = None
    pairs: Mapping[str, Sequence[tuple[int, int]]] = field(default_factory=dict)
    scale: bool = True
    job: bool = False
    """Run it as a job: with every usable column, and the method's recommended settings."""


def _no_cell(row: int, feature: int) -> str:
    return ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of a run, as plots and views get them. Row positions refer to ``X``."""

    X: Any
    """What the estimator saw: a matrix, or a DataFrame if it takes categories."""
    feature_names: Sequence[str]
    row_names: Sequence[str]
    training_rows: NDArray[np.int64]
    """The rows given to ``fit``, in order: all but those with no class to learn from."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """What else ``fit`` was given for those rows, by keyword; ``y`` for a classifier."""
    label_names: Sequence[str] = ()
    """What the user calls each cluster or class, in the order of the estimator's frame."""
    cell: Callable[[int, int], str] = _no_cell
    """The user's own text for a row and a column of ``X``; empty for a blank."""


def _resolve(reference: str) -> Any:
    try:
        return pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        raise PluginError(f"Cannot load {reference}: {type(error).__name__}: {error}") from error
