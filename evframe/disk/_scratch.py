"""Files and folders that must not outlive the work, even if the process is told to end."""

import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_paths: list[Path] = []


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """Whatever is at ``path`` when the block ends is removed."""
    with tidy_when_ended():
        _paths.append(path)
        try:
            yield path
        finally:
            _remove(path)
            _paths.remove(path)


@contextmanager
def tidy_when_ended() -> Iterator[None]:
    """Only for a while, as Python's handlers wait for compiled code; and never in place of one."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    free = [
        each for each in _ENDINGS if on_main_thread and signal.getsignal(each) == signal.SIG_DFL
    ]
    for ending in free:
        signal.signal(ending, _tidy_and_end)
    try:
        yield
    finally:
        for ending in free:
            signal.signal(ending, signal.SIG_DFL)


def _tidy_and_end(ending: int, frame: object) -> None:
    for path in [*_paths]:
        _remove(path)
    signal.signal(ending, signal.SIG_DFL)
    signal.raise_signal(ending)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():  # renamed first, so that no worker can add to it meanwhile
            shutil.rmtree(path.rename(path.with_name(f"{path.name}~")), ignore_errors=True)
        else:
            path.unlink()
