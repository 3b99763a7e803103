"""A credal partition whose masses stay where Dask holds them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from evframe._errors import InputError, counted
from evframe.belief import CredalPartition, Frame
from evframe.belief._frame import Label, Subset
from evframe.belief._sets import Array
from evframe.learning._blocks import RowBlocks


class LazyPartition:
    """What a clusterer gives for Dask rows: masses that are computed block by block, on demand."""

    frame: Frame
    """The clusters."""
    focal_sets: tuple[frozenset[Label], ...]
    """The set of each column of ``masses``."""
    masses: Any
    """The n x f table, as a Dask array with the row chunks of ``X``."""

    def __init__(self, frame: Frame, focal_sets: Iterable[Subset], masses: Any) -> None:
        self.frame = frame
        self.focal_sets = tuple(map(frame.subset, focal_sets))
        if masses.shape[1:] != (len(self.focal_sets),):
            raise InputError(
                f"The masses have the shape {masses.shape}, "
                f"for {counted(len(self.focal_sets), 'focal set')}."
            )
        self.masses = RowBlocks(masses).X

    def __len__(self) -> int:
        return len(self.masses)

    def __repr__(self) -> str:
        blocks = counted(self.masses.numblocks[0], "block")
        return f"LazyPartition: {counted(len(self), 'row')} in {blocks} on {self.frame!r}"

    def compute(self) -> CredalPartition:
        """Gather every row's masses in this process."""
        return CredalPartition(self.frame, self.focal_sets, self.masses.compute(), copy=False)

    def map_blocks(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        """A ``dask.delayed`` call of ``function(partition, *blocks)`` for each block, in order.

        ``partition`` is the block's ``CredalPartition``. ``blocks`` are the same rows of each of
        ``columns``, such as ``labels_``, as NumPy arrays.
        """
        from dask.delayed import delayed

        rows = RowBlocks(self.masses).beside(*columns)
        task = delayed(partial(_on_block, function, self.frame, self.focal_sets), pure=False)
        # Unoptimised, so that a column derived from the masses shares their tasks.
        parts = (a.to_delayed(optimize_graph=False).ravel() for a in (rows.X, *rows.columns))
        return [task(*blocks) for blocks in zip(*parts, strict=True)]


def _on_block(
    function: Callable[..., Any],
    frame: Frame,
    focal_sets: Iterable[Subset],
    masses: Array,
    *blocks: Array,
) -> Any:
    return function(CredalPartition(frame, focal_sets, masses, copy=False), *blocks)
