"""The declarations of ECM's parameters, for the estimators that share them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from evframe.learning import Parameter
from evframe.learning.parameters import NClusters, NInit, NJobs, RandomState

__all__ = [
    "Alpha",
    "Beta",
    "Delta",
    "FocalSets",
    "Init",
    "MaxIter",
    "Metric",
    "NClusters",
    "NInit",
    "NJobs",
    "RandomState",
    "Tol",
]

Alpha: TypeAlias = Annotated[
    float | Literal["auto"],
    Parameter(
        "How much it costs to leave a row between clusters. Raise it for fewer ambiguous rows. "
        "Auto follows the softness.",
        label="Ambiguity penalty",
        ge=0,
        le=50,
    ),
]
Beta: TypeAlias = Annotated[
    float | Literal["auto"],
    Parameter(
        "How widely each row is shared out. Near 1, a row goes wholly to its nearest choice. "
        "Auto goes as soft as keeps the clusters apart.",
        label="Softness",
        gt=1,
        le=50,
        advanced=True,
    ),
]
Delta: TypeAlias = Annotated[
    float | Literal["auto", "distinct"],
    Parameter(
        "A row farther than this from every cluster is an outlier. "
        "Auto takes four times the usual distance from a row to its cluster's centre. "
        "Distinct counts repeated rows once.",
        label="Outlier distance",
        gt=0,
    ),
]
Metric: TypeAlias = Annotated[
    Literal["euclidean", "adaptive"],
    Parameter(
        "Euclidean looks for round clusters. Adaptive lets each one stretch and tilt to fit.",
        label="Cluster shape",
    ),
]
FocalSets: TypeAlias = Annotated[
    Literal["auto", "full", "pairs", "neighbors", "borders", "simple"] | Sequence[Any],
    Parameter(
        "Which groups of clusters a row may lie between: any (full), two or all (pairs), two "
        "adjacent ones or all (neighbors), two adjacent ones (borders), or only all (simple). "
        "Auto takes full up to 5 clusters, and neighbors beyond.",
        label="Cluster groups",
        advanced=True,
    ),
]
Init: TypeAlias = Annotated[
    Literal["trimmed"] | Sequence[Sequence[float]] | np.ndarray[Any, Any],
    Parameter(
        "Where the centres start: from k-means runs that ignore the farthest rows (trimmed), "
        "or from a list with one centre per cluster.",
        label="Starting centres",
        advanced=True,
    ),
]
MaxIter: TypeAlias = Annotated[
    int,
    Parameter(
        "The most times that the centres are moved. With 0 they stay where they start.",
        label="Iteration limit",
        ge=0,
        advanced=True,
    ),
]
Tol: TypeAlias = Annotated[
    float,
    Parameter(
        "Stop when an iteration improves the fit by less than this share. "
        "With 0 it runs to the iteration limit.",
        label="Tolerance",
        ge=0,
        advanced=True,
    ),
]
