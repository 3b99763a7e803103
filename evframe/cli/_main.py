"""The commands, and the one place where an error becomes a message and an exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evframe._errors import EvframeError
from evframe._messages import with_flags
from evframe._version import __version__
from evframe.cli import _combine, _jobs, _plugins, _predict, _run
from evframe.cli._output import plain
from evframe.runs.present._failure import describe_failure

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(_jobs.cluster)
app.command()(_jobs.classify)
app.command()(_jobs.fuse)
app.command()(_predict.predict)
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
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="evframe")
    except Exception as error:
        if os.environ.get("EVFRAME_TRACEBACK"):
            raise
        message, details = describe_failure(error)
        hint = " (Set EVFRAME_TRACEBACK=1 to see where.)" if details else ""
        print(f"Error: {plain(with_flags(message))}{hint}", file=sys.stderr)
        sys.exit(2 if isinstance(error, EvframeError | ValueError | MemoryError) else 1)
