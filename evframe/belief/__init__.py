"""The algebra of belief functions. It needs NumPy alone."""

from evframe.belief._frame import Frame
from evframe.belief._mass_array import Assignment, LargestMasses, MassArray
from evframe.belief._mass_function import MassFunction
from evframe.belief._nested import nested_masses
from evframe.belief._pairwise import PairwiseMasses
from evframe.belief._partition import CredalPartition, RoughPartition
from evframe.belief._refinement import Refinement
from evframe.belief.combining._combination import (
    CombinationRule,
    combination_rules,
    combine,
    combine_contours,
    conflict,
)
from evframe.belief.combining._explanation import Explanation, explain
from evframe.belief.combining._local import marginal
from evframe.belief.line._grfn import GRFN
from evframe.belief.line._nested import NestedIntervals
from evframe.belief.operations._decisions import loss_matrix
from evframe.belief.operations._ranking import RankedAlternative, rank_alternatives

__all__ = [
    "GRFN",
    "Assignment",
    "CombinationRule",
    "CredalPartition",
    "Explanation",
    "Frame",
    "LargestMasses",
    "MassArray",
    "MassFunction",
    "NestedIntervals",
    "PairwiseMasses",
    "RankedAlternative",
    "Refinement",
    "RoughPartition",
    "combination_rules",
    "combine",
    "combine_contours",
    "conflict",
    "explain",
    "loss_matrix",
    "marginal",
    "nested_masses",
    "rank_alternatives",
]
