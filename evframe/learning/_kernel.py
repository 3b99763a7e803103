"""The one way that hot loops are compiled."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache

_kernels: set[int] = set()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """``numba.njit`` for a serial loop that threads share: without the GIL, and cached on disk.

    Where the cache cannot be read or written, it is compiled once a process instead. The first
    compilation is announced on the ``evframe`` logger, which the command line and the app show.
    A cached kernel goes stale if it calls a kernel in another file.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(function, nogil=True, **options)
    with suppress(RuntimeError):  # no folder can be written
        compiled._cache = _OptionalCache(function)
    _kernels.add(id(compiled))
    return compiled


class _OptionalCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and nothing more."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # a fresh index, so that the next save mends the cache
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _Announcer(event.Listener):
    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and id(event.data["dispatcher"]) in _kernels:
            self.said = True
            logging.getLogger("evframe").info(
                "Compiling for this machine. Only the first run takes this long."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
