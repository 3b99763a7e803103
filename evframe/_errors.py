"""The errors and warnings that evframe raises, and the wording that they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from evframe._messages import with_flags


class EvframeError(Exception):
    """Base of every error that evframe raises on bad input."""

    def __str__(self) -> str:
        return with_flags(self.args[0]) if len(self.args) == 1 else super().__str__()


class InputError(EvframeError, ValueError):
    """A value, a table or a file cannot be used. The message names the cause."""


class InputTypeError(InputError, TypeError):
    """A value has the wrong type."""


class NoRowsError(InputError):
    """A file is empty, or holds a header alone."""


class FileError(EvframeError, OSError):
    """A file cannot be opened or written."""


class TooLargeError(InputError):
    """The work would pass a stated limit. The message gives the size and the way out."""


class UndefinedError(InputError):
    """A result does not exist. For a ``MassArray``, ``rows`` lists where."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = tuple(rows)


class TotalConflictError(UndefinedError):
    """No mass is left on any non-empty set, so there is nothing to normalise."""


class PluginError(EvframeError, RuntimeError):
    """A plugin is broken, or does not keep to its declaration."""


class BrokenPromiseError(EvframeError):
    """A strict prediction found that "certain" cannot be relied on. ``result`` has its answers."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class EvframeWarning(UserWarning):
    """A result is valid, but is probably not what was wanted."""


def listed(items: Iterable[Any], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    """``1 row``, ``2 rows``."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def percent(share: float) -> str:
    """``5%``, ``0.5%``."""
    return f"{100 * share:.3g}%"


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """An error for a misspelt name, with the nearest valid one."""
    names = {str(each).casefold(): each for each in known}
    near = get_close_matches(str(name).casefold(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {names[near[0]]!r}?" if near else ""
    choices = f" Choose from: {listed(names.values(), 16)}." if names else ""
    return InputError(f"Unknown {kind} {name!r}.{hint}{choices}")


def check_choice(kind: str, name: object, known: Sequence[str]) -> None:
    if not isinstance(name, str) or name not in known:
        raise unknown_name(kind, name, known)


def byte_size(count: float) -> str:
    """``1.26 GB``; any integer will do, however far it is past the range of a float."""
    if count >= 10**15:
        return f"more than 10^{int((int(count).bit_length() - 1) * 0.30102)} bytes"
    unit, scale = next(
        (unit, scale)
        for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("bytes", 0))
        if count >= scale
    )
    return f"{count / (scale or 1):.3g} {unit}"
