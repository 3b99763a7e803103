"""The container of projects and models: a zip of one JSON document and its ``.npy`` arrays."""

from __future__ import annotations

import io
import json
import math
import zipfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError, TooLargeError
from evframe._version import __version__
from evframe.archive._records import load_record, records
from evframe.belief._sets import Array
from evframe.disk._atomic import PathLike, replacing
from evframe.disk._codec import Encoder, decode
from evframe.disk._limits import MAX_ARCHIVE_BYTES, MAX_JSON_BYTES, check_bytes, check_file

FORMAT = 3
_HEADER, _CONTENT = "evframe.json", "content.json"
_QUICK_TO_PACK = 2**20
"""In bytes. A larger array of measurements takes long, and hardly shrinks."""


def write_archive(path: PathLike, kind: str, value: Any) -> None:
    encoder = Encoder(records())
    try:
        plain = encoder.encode(value)
        if encoder.format > 1:  # remedies alone are not worth shutting older releases out
            encoder = Encoder(records(), keeps_remedies=True)
            plain = encoder.encode(value)
    except InputError as error:
        raise InputError(f"This {kind} cannot be saved: {error}.") from None
    # dumps is faster, but on a million texts it stops every other thread, and so the app's window.
    text = io.StringIO()
    json.dump(plain, text, allow_nan=False)
    content = text.getvalue()
    size = len(content) + sum(array.nbytes for array in encoder.arrays)
    check_bytes(f"This {kind}", size, MAX_ARCHIVE_BYTES)  # never write what cannot be read back
    check_bytes(f"The text of this {kind}", len(content), MAX_JSON_BYTES)
    with replacing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        header = {"kind": kind, "format": encoder.format, "by": __version__}
        archive.writestr(_HEADER, json.dumps(header))
        archive.writestr(_CONTENT, content, zipfile.ZIP_DEFLATED, compresslevel=1)
        for place, array in enumerate(encoder.arrays):
            packs = array.dtype.kind in "iub" or array.nbytes <= _QUICK_TO_PACK
            archive.compression = zipfile.ZIP_DEFLATED if packs else zipfile.ZIP_STORED
            with archive.open(f"arrays/{place}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def archive_kind(path: PathLike) -> str | None:
    """``"project"`` or ``"model"`` for one of evframe's own files, else ``None``."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_header(archive)["kind"])
    except Exception:
        return None


def read_archive(path: PathLike, wanted: type) -> Any:
    path, kind = Path(path), records()[wanted].name
    check_file(path, MAX_ARCHIVE_BYTES + MAX_JSON_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            header = _header(archive)
            if header["kind"] == kind and 1 <= header["format"] <= FORMAT:
                value = _content(archive, path.name)
                if not isinstance(value, wanted):
                    raise TypeError(f"it holds a {type(value).__name__}")
                return value
            found, version, writer = header["kind"], int(header["format"]), header["by"]
    except TooLargeError:
        raise
    except Exception as error:  # zip, zlib, JSON and NumPy each have their own ways to fail
        raise InputError(
            f"{path.name} is damaged, or is not an evframe {kind}: {str(error).rstrip('.')}."
        ) from error
    if found != kind:
        raise InputError(f"{path.name} is an evframe {found}, not a {kind}.")
    raise InputError(
        f"{path.name} has format {version}, written by evframe {writer}. This is evframe "
        f"{__version__}, which reads up to format {FORMAT}. Upgrade evframe."
    )


def _header(archive: zipfile.ZipFile) -> Any:
    with archive.open(_HEADER) as entry:
        return json.loads(entry.read(4096))


def _content(archive: zipfile.ZipFile, name: str) -> Any:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    check_bytes(f"{name}, unpacked,", unpacked, MAX_ARCHIVE_BYTES + 2**24)
    check_bytes(f"The text in {name}", archive.getinfo(_CONTENT).file_size, MAX_JSON_BYTES)

    @cache
    def array(place: int) -> Array:
        info, npy = archive.getinfo(f"arrays/{place}.npy"), np.lib.format
        with archive.open(info) as entry:
            old = npy.read_magic(entry) == (1, 0)
            shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
                entry
            )
            # Reading to the very end is what makes zipfile verify the checksum.
            if math.prod(shape) * dtype.itemsize != info.file_size - entry.tell():
                raise ValueError(f"array {place} has the wrong size")
            entry.seek(0)
            return npy.read_array(entry, allow_pickle=False)

    return decode(json.loads(archive.read(_CONTENT)), array, partial(load_record, records()))
