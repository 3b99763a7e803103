"""How large a file may be. Past a limit it is refused before the memory is taken."""

from pathlib import Path

from evframe._errors import FileError, NoRowsError, TooLargeError, byte_size

MAX_FILE_BYTES = 2 * 10**9
MAX_CELLS = 200_000_000
MAX_COLUMNS = 20_000
MAX_WORKBOOK_BYTES = 10**9
"""Unpacked. A workbook's cells each become a Python object, so its limits are lower."""
MAX_WORKBOOK_CELLS = 50_000_000
MAX_ARCHIVE_BYTES = 8 * 10**9
"""A project or a model, unpacked."""
MAX_JSON_BYTES = 5 * 10**8


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> int:
    """The size of a file that is there, and neither empty nor too large."""
    if path.is_dir():
        raise FileError(f"{path} is a folder, not a file.")
    try:
        with path.open("rb"):
            size = path.stat().st_size
    except FileNotFoundError:
        raise FileError(f"There is no file {path}.") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    if not size:
        raise NoRowsError(f"{path.name} is empty.")
    check_bytes(path.name, size, limit)
    return size


def check_bytes(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"{what} takes {byte_size(size)}, and the limit is {byte_size(limit)}.")


def check_shape(name: str, n_rows: float, n_columns: int, cells: int = MAX_CELLS) -> None:
    if n_columns > MAX_COLUMNS:
        raise TooLargeError(f"{name} has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if n_rows * n_columns > cells:
        raise TooLargeError(
            f"{name} has about {n_rows * n_columns:,.0f} cells, and the limit is {cells:,}. "
            "Take a sample, or split it into parts for evframe run --scheduler."
        )
