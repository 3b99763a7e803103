"""A run as one self-contained HTML file."""

from __future__ import annotations

import base64
import math
import numbers
from collections.abc import Iterable
from importlib import resources
from typing import Any

from evframe._errors import listed
from evframe.files._atomic import PathLike, write_text
from evframe.files.archive._records import RunResult
from evframe.plots import Listing, Plot, render
from evframe.runs.present._findings import Findings


def write_report(
    path: PathLike, data: Any, result: RunResult, extras: Iterable[Plot | Listing] = ()
) -> None:
    """Write the data, settings, plots, scores, doubtful rows and citation. ``extras`` are added."""
    import jinja2

    findings = Findings(data, result)
    shown = [findings.scatter(), findings.profiles(), *result.plots, *extras]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"cell": format_cell, "picture": _picture, "listed": listed}
    environment.globals["zip"] = zip
    template = resources.files("evframe_resources").joinpath("report.html").read_text("utf-8")
    page = environment.from_string(template).render(
        findings=findings,
        result=result,
        spec=result.spec,
        table=findings.table,
        plots=[item for item in shown if isinstance(item, Plot)],
        listings=[*(item for item in shown if isinstance(item, Listing)), findings.doubtful()],
    )
    write_text(path, page)


def format_cell(value: Any, digits: int = 3) -> str:
    """A listing's cell as it is shown everywhere: a few decimals, or an exponent if tiny."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    number = float(value)
    if math.isnan(number):
        return ""
    fixed = number == 0 or 0.5 * 10**-digits <= abs(number) < 1e9
    return f"{number:,.{digits}f}" if fixed else f"{number:.1e}"


def _picture(plot: Plot) -> str:
    # As an image, not inline: nothing in a picture can run, or clash with the page.
    return "data:image/svg+xml;base64," + base64.b64encode(render(plot, "svg")).decode()
