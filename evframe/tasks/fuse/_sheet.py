"""A sheet of opinions as the answers that a fusion method takes."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, check_choice, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief import GRFN, Frame, MassArray
from evframe.belief._partition import renumbered
from evframe.belief._sets import Array
from evframe.learning._answers import Amounts, Answers
from evframe.prepare._features import Feature
from evframe.tables._numbers import cell_text, is_missing, read_number
from evframe.tables._set_notation import in_set_notation, spelling_key
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse import _kinds
from evframe.tasks.fuse._answer_cells import (
    Amount,
    Said,
    from_json,
    is_blank,
    labels_with_figures,
    plain_label,
    read_amount,
    read_answer,
    with_masses,
)
from evframe.tasks.fuse._cautions import cautions
from evframe.tasks.fuse._column_names import ON_A_SCALE, named
from evframe.tasks.fuse._sheet_cells import Shares, continued_cells, entries_of
from evframe.tasks.fuse._sheet_layout import Layout
from evframe.tasks.fuse._votes import Votes

KINDS = ("labels", "grades", "amounts")
_MOSTLY_AMOUNTS = 0.9
_MOST_NAMED = 3


class Learnt(NamedTuple):
    """What a model knows of its sheet. An answer outside its frame counts as a blank."""

    sources: Sequence[str]
    frame: Frame | None


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    """As it was reshaped."""
    spec: RunSpec
    answers: Any
    """``Amounts``, or ``Answers`` whose grades stand in their order."""
    frame: Frame | None
    """Of the verdicts, which list numbers by size and words by the alphabet, even grades."""
    rows: Array
    """The first row of the table that is about each case."""
    truth: Array
    """Each case's true answer as text, empty where it is not known."""
    left_out: dict[str, str]
    notes: list[str]
    warnings: list[str]

    @property
    def kind(self) -> str:
        return self.spec.answers or "labels"

    @cached_property
    def votes(self) -> Votes:
        return Votes.of(self.answers)

    def on_scale(self, values: Array) -> Array:
        """Votes as numbers. A grade that is no number has its rank."""
        numbers = grade_numbers(self.spec.order) if self.kind == "grades" else None
        return values.astype(float) if numbers is None else numbers[values]


def grade_numbers(order: Sequence[Any]) -> Array | None:
    """The grades' values, if they are numbers."""
    numbers = np.array([read_number(str(label)).point for label in order])
    return None if np.isnan(numbers).any() else numbers


def on_frame(masses: MassArray, frame: Frame) -> MassArray:
    """The same masses, on a frame that has their labels in another order, and maybe more."""
    if masses.frame == frame:
        return masses
    places = positions_among(map(str, masses.frame), [*map(str, frame)])
    return MassArray._wrap(frame, renumbered(masses._storage, places, len(frame)))


def read_sheet(
    table: Table, spec: RunSpec, learnt: Learnt | None = None, guesses: Sequence[str] = ()
) -> Sheet:
    """``guesses`` are the kinds that the answers may be taken for unasked, besides labels."""
    layout = Layout(table, _with_kind(spec), learnt and learnt.sources)
    reader = _Reader(layout, learnt)
    answers: Any = reader.amounts("amounts" in guesses)
    if answers is None:
        answers = reader.labels("grades" in guesses)
    if not len(answers):
        raise InputError(" ".join([f"{table.name} holds no answers.", *reader.warnings[:1]]))
    left_out, warnings = layout.left_out, [*reader.warnings, *cautions(layout, answers)]
    notes = [*layout.notes, *_left_out_in_words(left_out)]
    return Sheet(
        table=layout.table,
        spec=reader.spec,
        answers=answers,
        frame=reader.frame,
        rows=reader.rows,
        truth=reader.truth,
        left_out=left_out,
        notes=notes,
        warnings=warnings,
    )


def _left_out_in_words(left_out: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        names = (repr(name) for name, own in left_out.items() if own == reason)
        yield f"Left out: {listed(names)} ({reason})."


def _with_kind(spec: RunSpec) -> RunSpec:
    """An order asks for grades, and a tolerance for amounts."""
    order = spec.order
    if isinstance(order, str):
        order = next(csv.reader([order], skipinitialspace=True))
    order = tuple(plain_label(cell_text(each)) for each in order)
    kind = spec.answers or ("grades" if order else None if spec.within is None else "amounts")
    if kind is not None:
        check_choice("kind of answer", kind, KINDS)
    if order and kind != "grades":
        raise InputError(f"Only grades have an order, and these answers are to be {kind}.")
    if spec.within is not None and kind != "amounts":
        raise InputError(f"Only amounts have a tolerance, and these answers are to be {kind}.")
    return replace(spec, answers=kind, order=order)


class _Reader:
    def __init__(self, layout: Layout, learnt: Learnt | None) -> None:
        self.table, self.spec, self.notes = layout.table, layout.spec, layout.notes
        self.frame = learnt and learnt.frame
        self.warnings: list[str] = []
        self.faults: dict[int, str] = {}
        """Why each of the contents that cannot be read is not. It costs only itself."""
        self.cases: Array
        self.cases, self.case_names = (
            (np.arange(len(self.table)), self.table.file_rows.astype(str).astype(object))
            if self.spec.id is None
            else continued_cells(self.table, self.spec.id, layout.is_long)
        )
        self.rows = np.unique(self.cases, return_index=True)[1]
        self.truth = self._truth()
        self.entries = entries_of(layout, self.cases)
        self.which, self.ticks = self.entries.which, list[int]()
        self.contents = [*map(self._typed, range(len(self.entries.contents)))]
        self.uses = np.bincount(self.which, minlength=len(self.contents))
        self.is_named = bool(named(filter(None, [self.spec.answer]), ON_A_SCALE))

    def amounts(self, may_guess: bool) -> Amounts | None:
        """``None`` if the answers are not amounts."""
        is_asked = self.spec.answers == "amounts"
        if not is_asked and (self.spec.answers or not may_guess):
            return None
        texts = [each if isinstance(each, str) else "probabilities" for each in self.contents]
        is_filled = np.array([not (is_blank(text) or is_missing(text)) for text in texts])
        said = [read_amount(text, self.table.options.decimal) for text in texts]
        is_read = np.array([each is not None for each in said])
        if is_read @ self.uses < _MOSTLY_AMOUNTS * (is_filled @ self.uses) and not is_asked:
            return None
        unread = np.flatnonzero(is_filled & ~is_read).tolist()
        if unread and not is_read.any():
            raise InputError(f"The answers are not amounts: one is {texts[unread[0]]!r}.")
        value, sigma, radius = np.array([each or Amount(0) for each in said]).T
        with np.errstate(divide="ignore"):
            beliefs = GRFN(value, sigma, np.pi / (2 * radius**2))
        answers = self._answers(Amounts, beliefs, is_read)
        if not is_asked:
            distinct = [*filter(None, dict.fromkeys(said))]
            if not distinct or not _kinds.are_amounts(Votes.of(answers), distinct, self.is_named):
                return None
            self.notes.append(_kinds.amounts_note(answers.said.mu))
        self.faults |= {j: f"{texts[j]!r} is no amount" for j in unread}
        self._name_faults()
        if self.entries.confidence is not None:
            self.warnings.append("A confidence beside an amount is not used. Write it as 12 ± 2.")
        self.spec = replace(self.spec, answers="amounts")
        self._read_true_amounts()
        return answers

    def labels(self, may_guess: bool) -> Answers:
        self._name_ticks()
        said = self._said()
        self._name_faults()
        spellings = self._spellings(said)
        labels = sorted({*spellings.values(), *self.truth} - {""}, key=_natural)
        order: Sequence[str] | None = self.spec.order
        if self.frame is None and self.spec.answers == "grades" and labels:
            order = _kinds.declared_grades(order, labels) if order else _order_of(labels)
            labels = sorted(order, key=_natural)
        frame = self.frame or Frame(labels or [""])
        answers = self._on(frame, said, spellings)
        if may_guess and not self.spec.answers and (order := _kinds.natural_order(labels or [""])):
            votes, places = Votes.of(answers), positions_among(labels, order)
            if _kinds.are_grades(votes._replace(value=places[votes.value]), order, self.is_named):
                self.notes.append(_kinds.grades_note(order))
                labels = sorted(order, key=_natural)
                frame = Frame(labels)
            else:
                is_numbered = len(order) > 2 and grade_numbers(order) is not None
                self.notes += [_kinds.codes_note(order)] if is_numbered else []
                order = None
        elif may_guess and not self.spec.answers:
            self.warnings += _kinds.stray_warnings(Votes.of(answers), labels, self.is_named)
        self.frame = frame
        self.spec = replace(
            self.spec, answers="grades" if order else "labels", order=(*(order or ()),)
        )
        if not order:
            return answers
        return replace(answers, said=on_frame(answers.said, Frame(order)), ordered=True)

    def _answers(self, kind: Any, said: Any, speaks: Array) -> Any:
        kept = speaks[self.which]
        is_used = np.bincount(self.which[kept], minlength=len(speaks)) > 0
        case, source = self.cases[self.entries.row[kept]], self.entries.source[kept]
        which, names = (np.cumsum(is_used) - 1)[self.which[kept]], tuple(self.entries.source_names)
        used = np.flatnonzero(is_used) if kept.any() else [0]
        return kind(case, source, which, said[used], len(self.rows), names, self.case_names)

    def _on(self, frame: Frame, said: Sequence[Said], spellings: dict[str, str]) -> Answers:
        found = positions_among(spellings.values(), [*map(str, frame)])
        places = dict(zip(spellings, found.tolist(), strict=True))
        if unknown := [repr(label) for label, place in places.items() if place < 0]:
            self.warnings.append(
                f"Answers that the model never saw count as blanks: {listed(unknown)}."
            )
        answers = self._answers(Answers, *_as_masses(frame, said, places))
        return replace(answers, anonymous=self.spec.layout == "counts")

    def _typed(self, j: int) -> str | Shares:
        if not isinstance(content := self.entries.contents[j], str):
            return content
        try:
            text, has_ticks = from_json(content)
        except InputError as error:
            self.faults[j], text, has_ticks = str(error), "", False
        self.ticks += [j] * has_ticks
        return text

    def _said(self) -> list[Said]:
        """The distinct answers, each with its confidence. ``which`` then points among these."""
        texts = [[c] if isinstance(c, str) else [text for text, _ in c] for c in self.contents]
        spelt = in_set_notation(text for each in texts for text in each)
        uses = {c: n for c, n in zip(self.contents, self.uses, strict=True) if isinstance(c, str)}
        literal = labels_with_figures(uses) if self.frame is None else {*map(str, self.frame)}
        pairs: Any = [(j, 1.0) for j in range(len(self.contents))]
        if (levels := self.entries.confidence) is not None:
            keyed = np.column_stack([self.which, np.where(np.isnan(levels), 1, levels)])
            pairs, which = np.unique(keyed, axis=0, return_inverse=True)
            self.which = which.ravel()
        said, faults = [], {}
        for k, (j, level) in enumerate(pairs):
            try:
                if fault := self.faults.get(int(j)):
                    raise InputError(fault)
                if isinstance(content := self.contents[int(j)], str):
                    answer = read_answer(spelt[content], content in literal)
                else:
                    answer = with_masses((spelt[text], mass) for text, mass in content)
                said.append(_discounted(answer, level))
            except InputError as error:
                faults[k] = str(error).rstrip(".")
                said.append(())
        self.faults = faults
        return said

    def _place_of(self, j: int) -> str:
        i = int(np.argmax(self.which == j))
        source, case = self.entries.source[i], self.cases[self.entries.row[i]]
        return f"source {self.entries.source_names[source]!r} on case {self.case_names[case]!r}"

    def _name_faults(self) -> None:
        count = np.count_nonzero(np.isin(self.which, [*self.faults]))
        named = list(self.faults.items())[:_MOST_NAMED]
        for j, fault in named:
            self.warnings.append(f"The answer of {self._place_of(j)} is left out: {fault}.")
        if count > len(named):
            self.warnings[-1] += f" So are {count - len(named):,} more."

    def _name_ticks(self) -> None:
        if self.ticks:
            self.warnings.append(
                f"Several labels are ticked in {counted(self.uses[self.ticks].sum(), 'answer')}, "
                f"such as that of {self._place_of(self.ticks[0])}. Each is read as “one of these”, "
                "and a case gets one verdict. If a case can have several labels at once, ask a "
                "question of yes or no for each."
            )

    def _truth(self) -> Array:
        truth = np.full(len(self.rows), "", dtype=object)
        if self.spec.target is not None:
            feature = Feature.of_categories(self.table[self.spec.target])
            names = np.array([*map(plain_label, feature.categories), ""], dtype=object)[
                feature.values
            ]
            known = np.flatnonzero(~feature.blank)
            truth[self.cases[known]] = names[known]
            if len(torn := np.unique(self.cases[known[truth[self.cases[known]] != names[known]]])):
                truth[torn] = ""
                self.warnings.append(
                    f"A case with two truths counts as unknown: {listed(self.case_names[torn])}."
                )
        for row, labels in self.spec.row_labels.items():
            truth[self.cases[row]] = plain_label(labels[0]) if labels else ""
        return truth

    def _read_true_amounts(self) -> None:
        known = np.flatnonzero(self.truth != "")
        amounts = [read_amount(text, self.table.options.decimal) for text in self.truth[known]]
        self.truth[known] = [cell_text(each.value) if each else "" for each in amounts]
        if len(unread := known[self.truth[known] == ""]):
            self.warnings.append(
                f"A truth that is no amount counts as unknown: {listed(self.case_names[unread])}."
            )

    def _spellings(self, said: Sequence[Said]) -> dict[str, str]:
        """Each label as it counts. Two spellings of one word are merged or named."""
        uses: Counter[str] = Counter()
        first: dict[str, int] = {}
        counts = np.bincount(self.which, minlength=len(said))
        for j, pairs in enumerate(said):
            for label in (label for labels, _ in pairs for label in labels):
                uses[label] += counts[j]
                first.setdefault(label, j)
        usual = {spelling_key(label): label for label, _ in reversed(uses.most_common())}
        known = {
            name: usual.get(spelling_key(name), name) for name in set(self.truth) - uses.keys()
        }
        self.truth = np.array([known.get(name, name) for name in self.truth], dtype=object)
        if self.table.options.merge_case:
            return {label: usual[spelling_key(label)] for label in uses}
        for label in [label for label in uses if label != usual[spelling_key(label)]][:_MOST_NAMED]:
            text = (
                f"{label!r}, as given by {self._place_of(first[label])}, counts as another answer "
                f"than {usual[spelling_key(label)]!r}."
            )
            self.warnings.append(
                Message(text, Remedy("Merge such spellings", options={"merge_case": True}))
            )
        return {label: label for label in uses}


def _order_of(labels: Sequence[str]) -> list[str]:
    if (order := _kinds.natural_order(labels)) is None:
        text = f"Nothing shows the order of the grades {listed(map(repr, labels))}."
        raise InputError(Message(text, Remedy("Give it, from least to most", spec={"order": None})))
    return order


def _discounted(said: Said, confidence: float) -> Said:
    if said and confidence == np.inf:
        raise InputError("its confidence is below 1, while the others are percentages")
    if said and not 0 <= confidence <= 1:
        raise InputError(
            f"a confidence lies between 0 and 1, or the whole column is percentages, and its is "
            f"{confidence:g}"
        )
    return tuple((labels, mass * confidence) for labels, mass in said if confidence > 0)


def _natural(label: str) -> tuple[float, str]:
    return float(np.nan_to_num(read_number(label).point, nan=np.inf)), label


def _as_masses(
    frame: Frame, said: Sequence[Said], places: dict[str, int]
) -> tuple[MassArray, Array]:
    """The answers as masses, and which of them say anything."""
    from scipy.sparse import coo_array

    columns, entries = {frozenset(range(len(frame))): 0}, list[tuple[int, int, float]]()
    speaks = np.zeros(len(said), dtype=bool)
    for j, pairs in enumerate(said):
        rest = 1.0
        for labels, mass in pairs:
            if members := frozenset(places[label] for label in labels) - {-1}:
                entries.append((j, columns.setdefault(members, len(columns)), mass))
                rest, speaks[j] = rest - mass, True
        entries.append((j, 0, rest if rest > 1e-9 else 0))
    rows, sets, masses = zip(*entries, strict=True)
    table = coo_array((masses, (rows, sets)), shape=(len(said), len(columns)))
    return MassArray(frame, map(frame._at, columns), table), speaks
