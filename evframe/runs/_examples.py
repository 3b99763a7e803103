"""The plugins' examples, as a table and the spec of their experiment."""

from __future__ import annotations

from dataclasses import replace

from evframe._errors import unknown_name
from evframe.plugin import Registry, discover
from evframe.tables._reader import as_table
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec

EXAMPLE_PREFIX = "example:"


def load_example(name: str, *, registry: Registry | None = None) -> tuple[Table, RunSpec]:
    """An example's table, and the run that it suggests. That names no algorithm if it has none."""
    sources = (registry or discover()).datasets
    if name not in sources:
        raise unknown_name("example", name, sources)
    source = sources[name]
    spec = RunSpec(
        source.algorithm or "",
        dict(source.parameters),
        id=source.id,
        target=source.target,
        labels=source.labels,
        inputs={key: [(int(i), int(j)) for i, j in pairs] for key, pairs in source.pairs.items()},
        scale=source.scale,
    )
    if source.job and source.algorithm:
        recommended = (registry or discover()).algorithm(source.algorithm).recommended
        spec = replace(
            spec, job=True, missing="keep", parameters={**recommended, **spec.parameters}
        )
    return as_table(source.load(), source.title), spec
