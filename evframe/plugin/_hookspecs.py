"""The four hooks. They contribute things; they never run a fit."""

from collections.abc import Iterable
from typing import Any

import pluggy

from evframe.belief import CombinationRule
from evframe.plots import Listing, Plot
from evframe.plugin._declarations import Algorithm, Dataset, DatasetSource

hookspec = pluggy.HookspecMarker("evframe")
hookimpl = pluggy.HookimplMarker("evframe")


@hookspec
def evframe_algorithms() -> Iterable[Algorithm]:
    """The plugin's clusterers and classifiers."""
    return ()


@hookspec
def evframe_combination_rules() -> Iterable[CombinationRule]:
    """Further rules for ``combine``."""
    return ()


@hookspec
def evframe_datasets() -> Iterable[DatasetSource]:
    """Example tables, each a ready experiment."""
    return ()


@hookspec
def evframe_plots(estimator: Any, dataset: Dataset, result: Any) -> Iterable[Plot | Listing]:
    """Plots of a finished run. It is called for every run, so look at ``result.algorithm``."""
    return ()
