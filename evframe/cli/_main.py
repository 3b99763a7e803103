"""The commands, and the one place where an error becomes a message and an exit status."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evframe._errors import EvframeError
from evframe._messages import with_flags
from evframe._version import __version__
from evframe.cli import _combine, _jobs, _plugins, _predict, _run
from evframe.cli._output import Failures, plain
from evframe.present._failure import describe_failure
from evframe.tasks import TASKS

_OBJECTS_BETWEEN_SWEEPS = 10_000
"""At Python's 700, a sixth of a small job goes on sweeping the libraries for garbage."""

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _task in TASKS.values():
    app.command(_task.command, help=_task.help)(_jobs.job_command(_task))
app.command()(_predict.predict)
app.command()(_predict.recalibrate)
app.command(add_help_option=False)(_run.run)
app.command()(_combine.combine)
app.command()(_plugins.plugins)
app.command()(_plugins.examples)
app.command()(_plugins.new_plugin)
app.command()(_plugins.check_plugin)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"evframe {__version__}")
        raise typer.Exit


@app.callback()
def _evframe(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Cluster, classify and fuse evidence with belief functions. The app is evframe-gui."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0 if all went well, 2 on bad input, 1 on any other failure."""
    if arguments is None:  # the process is the command's own
        gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        # On Windows, Typer would expand a * into the names of files, even in quotes.
        app(_with_homes(arguments), prog_name="evframe", windows_expand_args=False)
    except Exception as error:
        causes = error.causes if isinstance(error, Failures) else [("", error)]
        if os.environ.get("EVFRAME_TRACEBACK"):
            raise causes[0][1] from causes[0][1].__cause__
        sys.exit(min([_report(failure, cause) for failure, cause in causes]))


def _with_homes(arguments: Sequence[str] | None) -> list[str]:
    """Windows' shells leave ~ to the program."""
    given = sys.argv[1:] if arguments is None else arguments
    return [os.path.expanduser(a) if a.startswith(("~/", "~\\")) else a for a in given]


def _report(failure: str, error: Exception) -> int:
    """Prints the error, and returns its exit status."""
    message, details = describe_failure(error)
    text = with_flags(message)
    text = text if text.startswith(failure) else f"{failure}: {text}"
    hint = " (Set EVFRAME_TRACEBACK=1 to see where.)" if details else ""
    print(f"Error: {plain(text)}{hint}", file=sys.stderr)
    return 2 if isinstance(error, EvframeError | ValueError | MemoryError) else 1
