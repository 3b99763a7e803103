from . import parameters as parameters
from ._alternation import Solution as Solution
from ._criterion import Criterion as Criterion
from ._prototypes import Prototypes as Prototypes
from ._prototypes import Sums as Sums
from ._solver import Solver as Solver
from .estimator import ECM as ECM
