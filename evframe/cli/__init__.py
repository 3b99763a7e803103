"""The ``evframe`` command."""

from evframe.cli._main import main

__all__ = ["main"]
