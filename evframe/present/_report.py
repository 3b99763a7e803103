"""A run as one self-contained HTML file."""

from __future__ import annotations

import base64
import math
import numbers
from collections.abc import Iterable
from typing import Any

from evframe._errors import listed
from evframe.disk._atomic import PathLike, refuse_overwriting, write_text
from evframe.plots import Listing, Plot, render
from evframe.plots._theme import LIGHT
from evframe.prepare._features import amount_text
from evframe.present._findings import Findings
from evframe.tasks._result import RunResult


def write_report(
    path: PathLike,
    data: Any,
    result: RunResult,
    extras: Iterable[Plot | Listing] = (),
    *,
    title: str = "",
    notes: str = "",
) -> None:
    """Write the findings, plots, scores, rows to check, columns and method, in that order.

    Parameters
    ----------
    path, data, result
        Where to write, the table, and a run on it.
    extras
        Further plots and tables.
    title, notes
        The user's own heading, and words below it.
    """
    findings = Findings(data, result)
    refuse_overwriting(path, findings.table.path)
    shown = [findings.scatter(), findings.profiles()]
    page = _template("report.html").render(
        findings=findings,
        title=title or f"{findings.task.purpose}: {findings.table.name}",
        notes=notes,
        plots=[item for item in shown if item],
        exhibits=[*result.plots, *extras],
    )
    write_text(path, page)


def summary_html(findings: Findings) -> str:
    """For a notebook."""
    return _template("summary.html").render(findings=findings)


def _template(name: str) -> Any:
    import jinja2

    loader = jinja2.PackageLoader("evframe_resources", "report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "cell": format_cell,
        "picture": _picture,
        "listed": listed,
        "score": format_score,
    }
    environment.tests["listing"] = lambda item: isinstance(item, Listing)
    environment.globals |= {"zip": zip, "color": LIGHT.color}
    return environment.get_template(name)


def format_score(value: float, name: str) -> str:
    """Shares as percentages, and other scores as numbers."""
    if any(word in name for word in ("RMSE", "MAE", "width")):
        return amount_text(value)
    is_share = any(word in name for word in ("accuracy", "share", "error", "coverage"))
    return f"{value:.1%}" if is_share else format_cell(value)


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
    ticks = len(plot.y_ticks)
    size = 7.2, max(2.4, 1.2 + 0.28 * ticks) if ticks else 4.4
    # As an image, not inline: nothing in a picture can run, or clash with the page.
    return "data:image/svg+xml;base64," + base64.b64encode(render(plot, "svg", size)).decode()
