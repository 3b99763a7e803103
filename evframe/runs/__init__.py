"""From a table and a ``RunSpec`` to a ``RunResult``: the path that scripts, CLI and app share."""

from typing import TYPE_CHECKING, Any

from evframe._errors import BrokenPromiseError
from evframe.present._comparison import Comparison, compare
from evframe.present._export import result_columns, write_plot, write_result
from evframe.present._findings import Findings
from evframe.present._report import write_report
from evframe.present._script import write_script
from evframe.present._views import Viewer
from evframe.present.sets._groups import Group
from evframe.present.sets._tally import Tally
from evframe.runs._examples import load_example
from evframe.runs._job_result import JobResult
from evframe.runs._jobs import classify, cluster, fuse, rank_methods, regress
from evframe.runs._predict import predict, recalibrate
from evframe.runs._run import run
from evframe.runs._sweep import Sweep, sweep
from evframe.tasks._inputs import read_input
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec

if TYPE_CHECKING:
    from evframe.runs._preparer import Preparer

__all__ = [
    "BrokenPromiseError",
    "Comparison",
    "Findings",
    "Group",
    "JobResult",
    "Preparer",
    "RunResult",
    "RunSpec",
    "Sweep",
    "Tally",
    "Viewer",
    "classify",
    "cluster",
    "compare",
    "fuse",
    "load_example",
    "predict",
    "rank_methods",
    "read_input",
    "recalibrate",
    "regress",
    "result_columns",
    "run",
    "sweep",
    "write_plot",
    "write_report",
    "write_result",
    "write_script",
]


def __getattr__(name: str) -> Any:
    # It derives from scikit-learn's classes, which take over a second to import.
    if name == "Preparer":
        from evframe.runs._preparer import Preparer

        return Preparer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
