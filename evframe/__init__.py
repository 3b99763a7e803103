"""Reasoning with belief functions (Dempster-Shafer theory)."""

from collections.abc import Mapping

from evframe._errors import (
    EvframeError,
    EvframeWarning,
    FileError,
    InputError,
    PluginError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
)
from evframe._messages import Message, Remedy
from evframe._version import __version__
from evframe.belief import (
    GRFN,
    CredalPartition,
    Frame,
    MassArray,
    MassFunction,
    Refinement,
    combination_rules,
    combine,
    combine_contours,
    conflict,
    explain,
    loss_matrix,
    marginal,
    rank_alternatives,
)
from evframe.belief.combining import _combination

__all__ = [
    "GRFN",
    "CredalPartition",
    "EvframeError",
    "EvframeWarning",
    "FileError",
    "Frame",
    "InputError",
    "MassArray",
    "MassFunction",
    "Message",
    "PluginError",
    "Refinement",
    "Remedy",
    "TooLargeError",
    "TotalConflictError",
    "UndefinedError",
    "__version__",
    "combination_rules",
    "combine",
    "combine_contours",
    "conflict",
    "explain",
    "loss_matrix",
    "marginal",
    "rank_alternatives",
]


def _plugin_rules() -> Mapping[str, _combination.CombinationRule]:
    from evframe.plugin import discover

    return discover().rules


_combination.set_rule_loader(_plugin_rules)
