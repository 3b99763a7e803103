"""Warnings, caught thread by thread.

``warnings.catch_warnings`` swaps state that the whole process shares, so two threads that use it
take each other's warnings, and can leave them muted for good. Here the first thread to arrive
installs one hook, the last to leave removes it, and the hook asks which thread is speaking.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeAlias

from evframe._messages import Message, remedies_of

Catcher: TypeAlias = Callable[[Warning], bool]

_catchers: dict[threading.Thread, list[Catcher]] = {}


class Shared:
    """A context on process-wide state, which stays entered for as long as any thread is in it."""

    def __init__(self, context: Callable[[], AbstractContextManager[Any]]) -> None:
        self._context, self._lock = context, threading.Lock()
        self._users, self._entered = 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._context())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.close()


@contextmanager
def collecting_warnings() -> Iterator[Sequence[Message]]:
    """The distinct warnings that this thread gives for users, once the block has ended."""
    caught: list[Warning] = []
    messages: list[Message] = []

    def catch(warning: Warning) -> bool:
        caught.append(warning)
        return True

    with _catching(catch):
        yield messages
    meant = (each for each in caught if isinstance(each, UserWarning | RuntimeWarning))
    messages += dict.fromkeys(Message(" ".join(str(w).split()), *remedies_of(w)) for w in meant)


def muted(category: type[Warning] = Warning) -> AbstractContextManager[None]:
    """Drop the warnings of this kind that this thread gives. Other threads keep theirs.

    >>> with muted(UserWarning):
    ...     warnings.warn("Nobody hears this.")
    """
    return _catching(lambda warning: isinstance(warning, category))


@contextmanager
def _catching(catcher: Catcher) -> Iterator[None]:
    thread = threading.current_thread()
    with _HOOK:
        _catchers.setdefault(thread, []).append(catcher)
        try:
            yield
        finally:
            _catchers[thread].pop()
            if not _catchers[thread]:
                del _catchers[thread]


@contextmanager
def _hooked() -> Iterator[None]:
    with warnings.catch_warnings():
        show = warnings.showwarning

        def route(message: Any, *place: Any, **more: Any) -> None:
            thread: threading.Thread | None = threading.current_thread()
            while thread is not None:
                if any(catch(message) for catch in reversed(_catchers.get(thread, ()))):
                    return
                thread = getattr(thread, "_parent", None)  # who started one of joblib's threads
            show(message, *place, **more)

        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = route
        yield


_HOOK = Shared(_hooked)
