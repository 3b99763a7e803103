"""Keeping BLAS and OpenMP to one thread for a while, safely from several threads at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from evframe._warnings import Shared


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread: for small work, and for sums in a fixed order.

    BLAS has one limit for the whole process. With ``threadpool_limits``, a fit that ends on one
    thread would restore the limit that another had set, and leave it so.

    >>> with single_threaded():
    ...     pass
    """
    with _ONE_BLAS_THREAD, _limited("openmp"):
        yield


@cache
def _pools() -> ThreadpoolController:
    """Found once, as that takes longer than a small fit."""
    import sklearn  # noqa: F401  (it loads OpenMP, and SciPy's own BLAS)

    return ThreadpoolController()


def _limited(library: str) -> AbstractContextManager[Any]:
    return _pools().select(user_api=library).limit(limits=1)


_ONE_BLAS_THREAD = Shared(lambda: _limited("blas"))
