"""Writing that leaves the old file whole, whatever happens midway."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from evframe._errors import FileError, InputError, listed
from evframe.disk._scratch import scratch

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike, suffixes: tuple[str, ...] = ()) -> Path:
    """Refuse, before any work, a place that cannot be written or a suffix with no format."""
    path = Path(path)
    if path.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not path.is_file():
        raise FileError(f"Cannot write {path}: it is a device or a pipe, not a file.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path.name}: its name must end in {listed(suffixes)}.")
    if not path.parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only.")
    return path


def is_among(path: PathLike, others: Iterable[PathLike]) -> bool:
    """Whether it is one of these files: by another name, a link, or in another letter case too."""
    path = Path(path)
    return any(
        path.samefile(other)
        if path.exists() and other.exists()
        else path.resolve() == other.resolve()
        for other in map(Path, filter(None, others))
    )


def refuse_overwriting(path: PathLike, *inputs: PathLike) -> None:
    if is_among(path, inputs):
        raise InputError(f"Cannot write {path}: it is an input. Choose another name.")


def try_writing(path: PathLike) -> None:
    """Fail now, as a write would after the work: on a full disk, or a file that Excel has open."""
    target = Path(path).resolve()
    with _named_failures(path), scratch(draft_beside(target)) as draft:
        draft.write_bytes(b"0")
        if target.exists():
            target.open("r+b").close()


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file beside ``path`` that takes its place only once it is complete and on disk."""
    target = check_writable(path).resolve()  # through a link, so that the link stays one
    with _named_failures(path), scratch(draft_beside(target)) as draft:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)


def draft_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")


@contextmanager
def _named_failures(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        locked = isinstance(error, PermissionError) and Path(path).exists()
        advice = " If another program has it open, close it there." if locked else ""
        raise FileError(f"Cannot write {path}: {error.strerror or error}.{advice}") from error


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
