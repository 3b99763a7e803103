"""Keeping BLAS out of the way of the threads that share the rows."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from evframe.learning import single_threaded
from evframe_pool._encoding import Array


def on_one_thread(table: Array) -> AbstractContextManager[None]:
    """One row is shared with no other thread, and is answered sooner than a limit is set."""
    return single_threaded() if len(table) > 1 else nullcontext()
