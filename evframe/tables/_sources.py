"""Tables of sources to combine, as a person types them: source, set, mass, reliability."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe.belief import Frame, MassFunction
from evframe.belief._frame import mentioned_labels
from evframe.belief._validation import RESCALE_ADVICE, SUM_TOLERANCE
from evframe.disk._atomic import PathLike
from evframe.tables._numbers import continued
from evframe.tables._reader import as_table
from evframe.tables._set_notation import in_set_notation, normal_form
from evframe.tables._table import Table
from evframe.tables._text_guard import from_text
from evframe.tables._writer import write_table


class Source(NamedTuple):
    """A source as it was typed: each set as text, with its mass."""

    name: str
    masses: tuple[tuple[str, float], ...]
    reliability: float = 1.0


@dataclass(frozen=True)
class SourceTable:
    """Sources as they were typed, which need not be valid yet.

    Without ``labels``, the frame is the labels that the sets mention, in order of appearance.
    """

    sources: tuple[Source, ...]
    labels: tuple[str, ...] = ()

    def frame(self) -> Frame:
        """The frame that was given, or else the labels mentioned."""
        labels = self.labels or self._mentioned()
        if not labels:
            raise InputError("No source names a hypothesis, so there is no frame.")
        return Frame(labels)

    def mass_functions(self, *, rescale: bool = False) -> dict[str, MassFunction]:
        """Each source by name, discounted by its reliability: what ``combine`` takes."""
        frame, made = self.frame(), {}
        for name, masses, reliability in self.sources:
            with _about(name):
                if name in made:
                    raise InputError("Another source has this name.")
                pairs = [(frame.parse(text), mass) for text, mass in masses]
                made[name] = MassFunction(frame, pairs, rescale=rescale).discount(reliability)
        return made

    def _completed(self) -> SourceTable:
        """With the mass that each source leaves unassigned put on the whole frame."""

        def completed(source: Source) -> Source:
            rest = 1 - sum(mass for _, mass in source.masses)
            if rest <= SUM_TOLERANCE or any(text.strip() == "*" for text, _ in source.masses):
                return source
            return source._replace(masses=(*source.masses, ("*", rest)))

        return replace(self, sources=tuple(map(completed, self.sources)))

    def save(self, path: PathLike) -> None:
        """Write the table that :func:`read_sources` reads."""
        rows = [(name, A, m, r) for name, masses, r in self.sources for A, m in masses]
        misread = any(k != v for k, v in in_set_notation(row[1] for row in rows).items())
        if rows and self.labels and (misread or self.labels != self._mentioned()):
            # A set with no mass changes nothing, and keeps the frame and its order in the file.
            whole = "|".join(self.frame().format(label) for label in self.labels)
            rows.insert(0, (rows[0][0], whole, 0.0, rows[0][3]))
        names = ("source", "set", "mass", "reliability")
        write_table(path, {name: [row[k] for row in rows] for k, name in enumerate(names)})

    def _mentioned(self) -> tuple[str, ...]:
        labels: dict[str, None] = {}
        for name, masses, _ in self.sources:
            with _about(name):
                labels |= {label: None for text, _ in masses for label in mentioned_labels(text)}
        return tuple(labels)


def read_sources(data: Any, labels: Iterable[str] = ()) -> SourceTable:
    """Read sources from a path or a table. A blank source continues the one above."""
    table = as_table(data)
    try:
        names, cells, _ = (table[name].text for name in ("source", "set", "mass"))
    except InputError as error:
        raise InputError(f"{table.name} needs the columns source, set and mass. {error}") from None
    masses = table.numbers(["mass"])[:, 0]
    _refuse_several_cases(table)
    labels = tuple(map(normal_form, labels))
    sets = [*map(from_text, cells)]
    spelt = in_set_notation(sets, labels)
    rated = [c.name for c in table if c.name.casefold() == "reliability" and c.remark != "empty"]
    rates = table.numbers(rated)[:, 0] if rated else np.full(len(table), np.nan)
    entries: dict[str, list[tuple[str, float]]] = {}
    reliabilities: dict[str, float] = {}
    mentioned: dict[str, None] = {}
    name = ""
    for i, row in enumerate(table.file_rows):
        name, text = normal_form(from_text(names[i])) or name, spelt[sets[i]]
        for column, blank in (
            ("source", not name),
            ("set", not text),
            ("mass", np.isnan(masses[i])),
        ):
            if blank:
                raise InputError(f"Row {row} of {table.name} has no {column}.")
        if not np.isnan(rates[i]) and reliabilities.setdefault(name, float(rates[i])) != rates[i]:
            raise InputError(
                f"Source {name!r} has two reliabilities: {reliabilities[name]:g}, and "
                f"{rates[i]:g} in row {row}."
            )
        with _about(name):
            mentioned |= dict.fromkeys(mentioned_labels(text))
        entries.setdefault(name, []).extend([(text, float(masses[i]))] if masses[i] else [])
    sources = (Source(name, tuple(m), reliabilities.get(name, 1.0)) for name, m in entries.items())
    return SourceTable(tuple(sources), tuple(labels) or tuple(mentioned))


def _refuse_several_cases(table: Table) -> None:
    """A further column that splits one source's rows into groups tells cases apart."""
    sources = continued(table["source"].text)
    masses = np.nan_to_num(table.numbers(["mass"])[:, 0])
    for column in table:
        if column.name.casefold() in ("source", "set", "mass", "reliability"):
            continue
        cases = continued(column.text)
        totals: dict[tuple[str, str], float] = defaultdict(float)
        for key, mass in zip(zip(cases, sources, strict=True), masses, strict=True):
            totals[key] += mass
        whole = np.allclose([*totals.values()], 1) and len(totals) > len(set(sources))
        if len(set(cases)) > 1 and (whole or is_case_name(column.name)):
            raise InputError(
                f"{table.name} holds several cases, told apart by column {column.name!r}: "
                f"{listed(dict.fromkeys(cases))}. This combines one case. evframe fuse gives a "
                "verdict for each."
            )


def is_case_name(name: str) -> bool:
    return (
        re.fullmatch(r"(case|item|task|patient|subject|object)s?([ _]?id)?", name, re.I) is not None
    )


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error).replace(RESCALE_ADVICE, " Put the rest on *, or rescale them.")
        raise InputError(f"Source {name!r}: {message}") from None
