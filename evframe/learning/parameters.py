"""Declarations that many estimators share: ``n_jobs: parameters.NJobs = None``."""

from typing import Annotated, TypeAlias

import numpy as np

from evframe._parameters import Parameter

__all__ = ["MaxIter", "NClusters", "NInit", "NJobs", "RandomState"]

NClusters: TypeAlias = Annotated[
    int, Parameter("How many clusters to find.", label="Clusters", ge=1)
]
NInit: TypeAlias = Annotated[
    int,
    Parameter(
        "How many different starts to try. The best is kept.", label="Starts", ge=1, advanced=True
    ),
]
MaxIter: TypeAlias = Annotated[
    int,
    Parameter(
        "The most steps that one stage of the fit may take.",
        label="Iteration limit",
        ge=1,
        advanced=True,
    ),
]
RandomState: TypeAlias = Annotated[
    int | np.random.RandomState | None,
    Parameter("The seed of every random draw.", label="Seed", ge=0, lt=2**32, hidden=True),
]
NJobs: TypeAlias = Annotated[
    int | None,
    Parameter(
        "How many processor cores to use; left open, all of them. It never changes the result.",
        label="Cores",
        advanced=True,
    ),
]
