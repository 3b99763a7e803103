"""What the commands print. Users' text is never read as markup, or as terminal codes."""

from __future__ import annotations

import logging
import numbers
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from evframe._messages import with_flags
from evframe._warnings import collecting_warnings
from evframe.learning._progress import describe_progress, listen_to_progress
from evframe.plots import Listing
from evframe.present._report import format_cell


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
        print(f"Warning: {plain(with_flags(message))}", file=sys.stderr)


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


class Writing:
    """Each output is tried, whatever becomes of the others. ``close`` then says how each went."""

    def __init__(self) -> None:
        self.written: list[Path] = []
        self._failures: list[tuple[str, Exception]] = []

    def write(self, path: Path | None, write: Callable[[Path], None]) -> None:
        if path is not None:
            with collecting_warnings() as raised, self.attempt(f"Cannot write {path}"):
                write(path)
                self.written.append(path)
            warn(raised)

    @contextmanager
    def attempt(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failures.append((failure, error))

    def close(self) -> None:
        if self.written:
            say()
        for path in self.written:
            say(f"Wrote {path}")
        sys.stdout.flush()
        if self._failures:
            raise Failures(self._failures)


class Failures(Exception):
    """What could not be done, each with its cause."""

    def __init__(self, causes: Sequence[tuple[str, Exception]]) -> None:
        self.causes = causes


@contextmanager
def progress_bar(title: str) -> Iterator[None]:
    """Notices on standard error; and on a terminal, a bar with the live objective."""
    logger, level = logging.getLogger("evframe"), logging.getLogger("evframe").level
    handler = _Notices()
    logger.addHandler(handler)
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
