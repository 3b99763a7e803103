"""The desktop app. Importing this package loads no Qt, because the worker imports it too."""

from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """``evframe-gui [FILE]``: open the app on a table, a project or ``example:NAME``."""
    from evframe_gui._app import start

    return start(arguments)
