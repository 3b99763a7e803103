"""The rows of a large, regular text file, through pandas' parser."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.tables._dialect import records


@dataclass(frozen=True)
class Body:
    """It is kept with the table, so that a column's exact text can be fetched if it is needed."""

    data: bytes
    offset: int
    delimiter: str

    @classmethod
    def below(cls, n_records: int, data: bytes, head: str, delimiter: str) -> Body:
        reader = records(head, delimiter)
        list(islice(reader, n_records))
        lines = islice(io.StringIO(head, newline=""), reader.line_num)
        return cls(data, len("".join(lines).encode()), delimiter)

    def parse(self, path: Path | None = None, **options: Any) -> Any:
        """``path`` is a file with these very bytes: only from one does pandas use every core."""
        import pandas as pd

        # Its skiprows miscounts blank and quoted lines, so anything but a plain header is cut off.
        above = self.data[: self.offset].splitlines()
        if path and len(above) <= 1 and all(above):
            source: Any = path
            options |= {"skiprows": len(above), "compression": None}
        else:
            source = io.BytesIO(self.data)
            source.seek(self.offset)
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # their default loses digits
            options["float_precision"] = "round_trip"
        with muted(pd.errors.DtypeWarning):
            return pd.read_csv(
                source,
                sep=self.delimiter,
                header=None,
                skip_blank_lines=False,
                skipinitialspace=self.data.find(b" ", self.offset) >= 0,  # it slows the parser
                keep_default_na=False,
                **options,
            )

    def texts(self, columns: Sequence[int]) -> dict[int, Array]:
        parsed = self.parse(usecols=list(columns), dtype=object, na_filter=False)
        return {k: np.array([*map(str.strip, parsed[k])], dtype=object) for k in columns}

    def text(self, column: int) -> Array:
        return self.texts([column])[column]
