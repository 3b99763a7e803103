"""Standard streams that take whatever a plugin prints, even where it has nowhere to go."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from typing import Any, TextIO


class _Lenient(io.RawIOBase):
    """Drops what cannot be written, as when the terminal has been closed."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def write(self, data: Any) -> int:
        with suppress(OSError):
            self._stream.buffer.write(data)
            self._stream.buffer.flush()
        return len(data)


def make_printing_safe() -> None:
    """Under ``pythonw`` the streams are ``None``. Elsewhere they may be broken, or not Unicode."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name) or open(os.devnull, mode)  # noqa: SIM115
        if mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream = io.TextIOWrapper(
                _Lenient(stream), stream.encoding, "backslashreplace", line_buffering=True
            )
        setattr(sys, name, stream)
