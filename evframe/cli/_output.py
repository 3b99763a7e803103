"""What the commands print. Users' text is never read as markup, or as terminal codes."""

from __future__ import annotations

import logging
import numbers
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from evframe._errors import counted
from evframe.learning._progress import describe_progress, listen_to_progress
from evframe.plots import Listing
from evframe.runs import Findings, Tally
from evframe.runs.present._report import format_cell


def plain(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda m: repr(m[0])[1:-1], text)


def say(text: str = "", indent: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 10**6
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    print(
        textwrap.fill(
            plain(text), width, initial_indent=indent, subsequent_indent=indent, **options
        )
    )


def warn(messages: Iterable[str]) -> None:
    sys.stdout.flush()
    for message in filter(None, messages):
        print(f"Warning: {plain(message)}", file=sys.stderr)


def show(listing: Listing, most: int = 40, digits: int = 3) -> None:
    say()
    if listing.title:
        say(listing.title)
    columns = []
    for name, values in listing.columns.items() if len(listing) else ():
        texts = [name, *(format_cell(value, digits) for value in values[:most])]
        cells = [plain(text).replace("\n", " ") for text in texts]
        width = max(map(cell_len, cells))
        right = isinstance(values[0], numbers.Real) or cells[1].endswith("%")
        pads = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([p + c if right else c + p for c, p in zip(cells, pads, strict=True)])
    for line in zip(*columns, strict=True):
        print("  " + "   ".join(line).rstrip())
    if len(listing) > most:
        say(f"and {len(listing) - most:,} more", "  ")
    if listing.caption:
        say(listing.caption, "  ")


def summarize(findings: Findings) -> None:
    table, result = findings.table, findings.result
    features = counted(len(result.spec.features or ()), "feature")
    columns = "dissimilarities" if result.dissimilarities else features
    scaled = ", standardised" if result.spec.scale else ""
    say(f"{result.title} on {table.name}: {counted(len(result.rows), 'row')}, {columns}{scaled}")
    if how := table.options.describe():
        say(f"Read as {how}.")
    for note in (*table.notes, *result.notes):
        say(note)
    if result.task == "classification" and result.spec.folds:
        say("The counts are those of the model that learnt these rows. The scores are held out.")
    summarize_fit(findings.tally, findings.scores_title(), result.scores, result.details)


def summarize_fit(
    tally: Tally, scores_title: str, scores: Mapping[str, float], details: Mapping[str, Any]
) -> None:
    if "objective" in details:
        state = "Stopped before converging" if details.get("converged") is False else "Converged"
        steps = (
            f" after {counted(details['iterations'], 'iteration')}"
            if "iterations" in details
            else ""
        )
        say(f"{state}{steps}, at the objective {details['objective']:.6g}.")
    show(tally.listing())
    say(tally.headline() + ".", "  ")
    if advice := tally.advice():
        say(advice, "  ")
    if scores:
        say()
        say(scores_title)
        say(", ".join(f"{name} {value:.3f}" for name, value in scores.items()), "  ")


def write_all(*outputs: tuple[Path | None, Callable[[Path], None]]) -> list[Path]:
    for path, write in outputs:
        if path:
            write(path)
    return [path for path, _ in outputs if path]


def announce(paths: list[Path]) -> None:
    if paths:
        say()
    for path in paths:
        say(f"Wrote {path}")


@contextmanager
def progress_bar(title: str) -> Iterator[None]:
    """Notices on standard error; and on a terminal, a bar with the live objective."""
    logger, level = logging.getLogger("evframe"), logging.getLogger("evframe").level
    logger.addHandler(handler := _Notices())
    logger.setLevel(logging.INFO)
    try:
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        name, state = (
            TextColumn(f"{{task.{field}}}", markup=False)
            for field in ("description", "fields[state]")
        )
        columns = name, BarColumn(), TimeElapsedColumn(), state
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(plain(title), total=None, state="")

            def update(iteration: int, objective: float | None) -> None:
                if text := describe_progress(iteration, objective):
                    bar.update(task, state=text)

            with listen_to_progress(update):
                yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
