"""A run as one self-contained HTML file."""

from __future__ import annotations

import base64
import math
import numbers
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evframe._errors import EvframeError, InputError, listed
from evframe.disk._atomic import PathLike, refuse_overwriting, write_text
from evframe.plots import Listing, Plot, render
from evframe.plots._theme import LIGHT
from evframe.prepare._features import amount_text
from evframe.present._drivers import drivers
from evframe.present._findings import Findings
from evframe.present._review import Review
from evframe.tasks._result import RunResult

URGENT_ROWS = 15


def write_report(
    path: PathLike,
    data: Any,
    result: RunResult,
    extras: Iterable[Plot | Listing] = (),
    *,
    title: str = "",
    notes: str = "",
) -> None:
    """Write the findings, what drives them, who needs attention, the details and the method.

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
    check_report_path(path)
    refuse_overwriting(path, findings.table.path)
    review = Review(findings)
    if review.has_reasons and review.reasons is None:
        with suppress(EvframeError):  # its plugin may be gone, and the report is whole without
            result = review.result_with(review.reasons_for(review.urgent(URGENT_ROWS)))
    write_text(
        path, report_html(Findings(findings.table, result), extras, title=title, notes=notes)
    )


def check_report_path(path: PathLike) -> None:
    if Path(path).suffix.lower() == ".pdf":
        raise InputError("This report is a web page: name it .html. The app saves one as PDF.")


def report_html(
    findings: Findings,
    extras: Iterable[Plot | Listing] = (),
    *,
    title: str = "",
    notes: str = "",
    paged: bool = False,
) -> str:
    """It runs no plugin. A ``paged`` one keeps to the little HTML that Qt can print."""
    result, review = findings.result, Review(findings)
    return _template("report.html").render(
        findings=findings,
        title=title or findings.task.title(findings.table, result),
        notes=notes,
        paged=paged,
        review=review,
        drivers=drivers(findings),
        attention=review.attention(URGENT_ROWS),
        plots=[item for item in (findings.scatter(), findings.profiles()) if item],
        exhibits=[*result.plots, *extras],
    )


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


def _picture(plot: Plot, paged: bool = False) -> str:
    ticks = len(plot.y_ticks)
    size = 7.2, max(2.4, 1.2 + 0.28 * ticks) if ticks else 4.4
    kind, mime = ("png", "png") if paged else ("svg", "svg+xml")
    # As an image, not inline: nothing in a picture can run, or clash with the page.
    return f"data:image/{mime};base64," + base64.b64encode(render(plot, kind, size)).decode()
