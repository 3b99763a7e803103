"""All that the app takes from the core beside the public names. It may change in any release.

The rest it asks of the objects that it holds: a result's findings, and their task and subject.
"""

from evframe._errors import counted, listed, percent
from evframe.archive._container import archive_kind
from evframe.disk._atomic import refuse_overwriting, replacing, write_text
from evframe.disk._scratch import tidy_when_ended
from evframe.doubt._tolerance import Tolerance
from evframe.learning._progress import describe_progress
from evframe.plots._theme import DARK, LIGHT, Theme, shade_of
from evframe.prepare._features import amount_text
from evframe.present._column_profiles import ColumnProfile, column_profiles, likely_target
from evframe.present._combination import Combination
from evframe.present._drivers import drivers
from evframe.present._failure import describe_failure
from evframe.present._report import URGENT_ROWS, format_cell, format_score, report_html
from evframe.present._review import ACCEPTED, Review, keeping_model, model_applied_in, target_of
from evframe.runs._job_result import at_risk, with_costs
from evframe.runs._sweep import parse_values
from evframe.tables._numbers import read_number
from evframe.tables._text_guard import as_text
from evframe.tasks import TASKS
from evframe.tasks._task import Task
from evframe.tasks.regress._target import typed_amount

__all__ = [
    "ACCEPTED",
    "DARK",
    "LIGHT",
    "TASKS",
    "URGENT_ROWS",
    "ColumnProfile",
    "Combination",
    "Review",
    "Task",
    "Theme",
    "Tolerance",
    "amount_text",
    "archive_kind",
    "as_text",
    "at_risk",
    "column_profiles",
    "counted",
    "describe_failure",
    "describe_progress",
    "drivers",
    "format_cell",
    "format_score",
    "keeping_model",
    "likely_target",
    "listed",
    "model_applied_in",
    "parse_values",
    "percent",
    "read_number",
    "refuse_overwriting",
    "replacing",
    "report_html",
    "shade_of",
    "target_of",
    "tidy_when_ended",
    "typed_amount",
    "with_costs",
    "write_text",
]
