"""From a table and a ``RunSpec`` to a ``RunResult``: the path that scripts, CLI and app share."""

from evframe.files._records import RunResult, RunSpec
from evframe.runs._comparison import Comparison, compare
from evframe.runs._examples import load_example
from evframe.runs._export import result_columns, write_plot, write_result
from evframe.runs._findings import Findings
from evframe.runs._inputs import read_input
from evframe.runs._report import write_report
from evframe.runs._run import predict, run
from evframe.runs._script import write_script
from evframe.runs._sweep import Sweep, sweep
from evframe.runs._tally import Tally
from evframe.runs._views import Viewer

__all__ = [
    "Comparison",
    "Findings",
    "RunResult",
    "RunSpec",
    "Sweep",
    "Tally",
    "Viewer",
    "compare",
    "load_example",
    "predict",
    "read_input",
    "result_columns",
    "run",
    "sweep",
    "write_plot",
    "write_report",
    "write_result",
    "write_script",
]
