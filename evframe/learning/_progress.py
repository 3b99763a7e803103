"""Solvers say how far they are, unaware of who listens."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Listener: TypeAlias = Callable[[int, float | None], None]

_listeners: dict[threading.Thread, Listener] = {}


class Cancelled(Exception):
    """A listener raises this to stop the fit that reported."""


def report_progress(iteration: int, objective: float | None = None) -> None:
    """Tell the listener, if there is one. It may raise :class:`Cancelled`: let that pass."""
    thread: threading.Thread | None = threading.current_thread()
    while _listeners and thread is not None:
        if listener := _listeners.get(thread):
            listener(int(iteration), None if objective is None else float(objective))
            return
        # joblib's threads inherit no context, but they do record the thread that started them.
        thread = getattr(thread, "_parent", None)


@contextmanager
def reporting_as(parent: threading.Thread) -> Iterator[None]:
    """Let this thread's reports reach the listener of ``parent``, as those of joblib's do."""
    attributes = vars(threading.current_thread())
    attributes["_parent"] = parent
    try:
        yield
    finally:
        del attributes["_parent"]


@contextmanager
def listen_to_progress(listener: Listener) -> Iterator[None]:
    """Call ``listener(iteration, objective)`` for fits in this thread and in its joblib threads."""
    thread = threading.current_thread()
    outer = _listeners.get(thread)
    _listeners[thread] = listener
    try:
        yield
    finally:
        if outer is None:
            del _listeners[thread]
        else:
            _listeners[thread] = outer


def describe_progress(iteration: int, objective: float | None) -> str:
    """Nothing for a bare step 0, which only offers a chance to cancel."""
    if objective is None:
        return f"step {iteration:,}" if iteration else ""
    return f"step {iteration:,}, objective {objective:.6g}"
